// /new, /fork and /worktree: another thread, here or in a Git worktree.
import { UserError } from "../../host/errors.ts";
import { ensureTrust } from "../onboarding/index.ts";
import { shortPath } from "../text.ts";
import type { Ui } from "../ui.ts";
import { choose } from "../views/menu.ts";

type How = "start" | "fork";

async function open(ui: Ui, how: How, cwd = ui.config.cwd): Promise<void> {
  const { id } = ui.thread;
  const config = { ...(ui.newThreadConfig ?? ui.config), cwd };
  const thread = await (how === "fork"
    ? ui.agent.request("thread/fork", { config, thread: { idOrName: id } })
    : ui.agent.request("thread/start", { config }));
  await ui.switchTo(thread, { isJoined: false });
  if (how === "fork") ui.notice(`This is a copy. To go back to the original:\n/resume ${id}`);
}

async function openInNewWorktree(ui: Ui, how: How): Promise<void> {
  ui.flash("Making a worktree");
  const { cwd, notes } = await ui.agent.request("worktree/create", { config: ui.config });
  await open(ui, how, cwd);
  for (const note of notes) ui.notice(note);
}

/** Asks where the thread should work only if a worktree can be made. */
async function chooseFolderAndOpen(ui: Ui, how: How): Promise<void> {
  if ((await ui.agent.request("worktree/list", { config: ui.config })).length === 0) return open(ui, how);
  const chosen = await choose(ui, {
    title: `Where should the ${how === "fork" ? "copy" : "new thread"} work?`,
    choices: [
      { label: "Here", description: shortPath(ui.thread.cwd), value: open },
      { label: "In a new worktree", description: "A checkout of the last commit", value: openInNewWorktree },
    ],
  });
  await chosen?.(ui, how);
}

export const newThread = (ui: Ui): Promise<void> => chooseFolderAndOpen(ui, "start");

export async function fork(ui: Ui): Promise<void> {
  if (ui.transcript.items().length === 0) throw new UserError("There is nothing to fork yet.");
  await chooseFolderAndOpen(ui, "fork");
}

export async function worktree(ui: Ui): Promise<void> {
  const worktrees = await ui.agent.request("worktree/list", { config: ui.config });
  if (worktrees.length === 0) throw new UserError("This needs a Git repository with a commit, and features.worktrees.");
  const startIn = async (cwd: string) => {
    if (await ensureTrust(ui, { ...ui.config, cwd })) await open(ui, "start", cwd);
  };
  const hasBegun = ui.transcript.items().length > 0;
  const chosen = await choose(ui, {
    title: "Worktrees",
    subtitle: "A new one is a checkout of the last commit, without your uncommitted changes.",
    choices: [
      ...(hasBegun ? [{ label: "Continue in a new worktree", value: () => openInNewWorktree(ui, "fork") }] : []),
      { label: "Start afresh in a new worktree", value: () => openInNewWorktree(ui, "start") },
      ...worktrees.map(({ root, branch }) => ({
        label: `Start afresh in ${shortPath(root)}`,
        description: branch ?? "no branch",
        value: () => startIn(root),
      })),
    ],
  });
  await chosen?.();
}
