// The commands that start, name, move, archive and delete threads.
import { homedir } from "node:os";
import { resolve } from "node:path";
import { UserError } from "../../host/errors.ts";
import { ensureTrust } from "../onboarding/index.ts";
import { reconfigure } from "../settings.ts";
import { shortPath } from "../text.ts";
import { chooseStored } from "../threads/stored.ts";
import type { Ui } from "../ui.ts";
import { confirm } from "../views/menu.ts";
import { askText } from "../views/text-input.ts";

export async function startNewThread(ui: Ui, clear: boolean): Promise<void> {
  const config = ui.newThreadConfig ?? ui.config;
  await ui.switchTo(await ui.agent.request("thread/start", { config }), { isJoined: false, clear });
}

export async function resume(ui: Ui, idOrName: string): Promise<void> {
  const stored = await chooseStored(ui, { how: "resume", thread: idOrName ? { idOrName } : undefined }, ui.thread.id);
  if (!stored || stored.id === ui.thread.id || !(await ensureTrust(ui, stored.config))) return;
  const { thread, config, isLoaded: isJoined = false } = stored;
  await ui.switchTo(await ui.agent.request("thread/resume", { config, thread }), { isJoined });
}

export async function compact({ agent, thread }: Ui): Promise<void> {
  await agent.request("thread/compact/start", { threadId: thread.id });
}

export async function rename(ui: Ui, given: string): Promise<void> {
  const name = given || (await askText(ui, { title: "Name this thread", initial: ui.thread.name ?? "" }));
  if (name === undefined) return;
  ui.warnOnce((await ui.agent.request("thread/name/set", { threadId: ui.thread.id, name })).warnings);
  ui.notice(`The thread is now named ${name}.`);
}

export async function archive(ui: Ui): Promise<void> {
  const subtitle = "It moves to the Archived list of `codex resume`.";
  if (!(await confirm(ui, { title: "Archive this thread?", subtitle, yes: "Yes, archive it and exit" }))) return;
  const { warnings } = await ui.agent.request("thread/archive", { threadId: ui.thread.id });
  ui.quit([`Archived thread ${ui.thread.id}.`, ...warnings].join("\n"));
}

export async function remove(ui: Ui): Promise<void> {
  const subtitle = "Its messages and its rewind points go for good. Your files stay as they are.";
  if (!(await confirm(ui, { title: "Delete this thread?", subtitle, yes: "Yes, delete it and exit" }))) return;
  const { warnings } = await ui.agent.request("thread/delete", { threadId: ui.thread.id });
  ui.quit([`Deleted thread ${ui.thread.id}.`, ...warnings].join("\n"));
}

export const unquoted = (text: string): string => text.replace(/^(["'])(.*)\1$/s, "$2");

/** A path as a person types it: perhaps quoted, perhaps from `~`. */
export function typedPath(ui: Ui, text: string): string {
  return resolve(ui.thread.cwd, unquoted(text).replace(/^~(?=$|[/\\])/, homedir));
}

export async function changeFolder(ui: Ui, text: string): Promise<void> {
  if (!text) throw new UserError("Name a folder, as in /cd src.");
  const cwd = typedPath(ui, text);
  if (!(await ensureTrust(ui, { ...ui.config, cwd }))) return;
  await reconfigure(ui, { cwd });
  ui.notice(`Now working in ${shortPath(ui.thread.cwd)}`);
}

export async function logout(ui: Ui): Promise<void> {
  const { removed, warning } = await ui.agent.request("account/logout", { config: ui.config });
  ui.quit(warning ?? (removed ? "The stored sign-in has been removed." : "No sign-in was stored."));
}
