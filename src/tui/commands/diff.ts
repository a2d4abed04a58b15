// /diff: the uncommitted changes, or the changes of the last turn.
import { UserError } from "../../host/errors.ts";
import { strokeOf } from "../keys/stroke.ts";
import { style } from "../theme.ts";
import { renderUnifiedDiff } from "../transcript/diff.ts";
import type { Ui } from "../ui.ts";
import { showPager } from "../views/pager.ts";

type Rows = (width: number) => string[];

const note =
  (text: string): Rows =>
  () => [style.dim(`  ${text}`)];

async function uncommitted({ agent, thread }: Ui): Promise<Rows | undefined> {
  const changes = await agent.request("diff/uncommitted", { threadId: thread.id });
  if (!changes) return undefined;
  const parts = Object.entries({
    Staged: changes.staged,
    "Not staged": changes.unstaged,
    Untracked: changes.untracked,
  }).filter(([, diff]) => diff);
  if (parts.length === 0) return note("Nothing has changed since the last commit.");
  return (width) =>
    parts.flatMap(([name, diff]) => [style.accent(style.bold(name)), ...renderUnifiedDiff(diff, width), ""]);
}

async function lastTurn({ agent, thread }: Ui): Promise<Rows> {
  const diff = await agent.request("diff/lastTurn", { threadId: thread.id });
  if (diff) return (width) => renderUnifiedDiff(diff, width);
  return note(diff === null ? "There is no snapshot of a finished turn." : "The last turn changed no files.");
}

export async function showDiff(ui: Ui, text: string): Promise<void> {
  if (text && text !== "last")
    throw new UserError("Type /diff for all that is not committed, or /diff last for the last turn.");
  for (let wantsAll = !text, reopens = true; reopens; ) {
    const all: Rows | undefined = wantsAll ? await uncommitted(ui) : undefined;
    // Outside a repository, only the last turn can be shown.
    const canSwitch = !wantsAll || all !== undefined;
    reopens = false;
    await showPager(ui, {
      title: all ? "Uncommitted changes" : "Changes of the last turn",
      rows: all ?? (await lastTurn(ui)),
      hints: canSwitch ? [["tab", all ? "last turn" : "uncommitted"]] : [],
      onKey(data, close) {
        reopens = canSwitch && strokeOf(data) === "tab";
        if (reopens) close();
        return reopens;
      },
    });
    wantsAll = !all;
  }
}
