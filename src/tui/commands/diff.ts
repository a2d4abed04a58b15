// /diff: the uncommitted changes, or the changes of the last turn.
import { UserError } from "../../host/errors.ts";
import { strokeOf } from "../keys/stroke.ts";
import { lastTurnDiff } from "../restore/last-turn.ts";
import { style } from "../theme.ts";
import { renderUnifiedDiff } from "../transcript/diff.ts";
import type { Ui } from "../ui.ts";
import { type PagerOptions, showPager } from "../views/pager.ts";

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

export async function showDiff(ui: Ui, text: string): Promise<void> {
  if (text && text !== "last")
    throw new UserError("Type /diff for all that is not committed, or /diff last for the last turn.");
  for (let wantsAll = !text, reopens = true; reopens; ) {
    const all: Rows | undefined = wantsAll ? await uncommitted(ui) : undefined;
    // Outside a repository, only the last turn can be shown.
    const canSwitch = !wantsAll || all !== undefined;
    const pages: PagerOptions = all ? { title: "Uncommitted changes", rows: all } : await lastTurnDiff(ui);
    reopens = false;
    await showPager(ui, {
      ...pages,
      hints: () => [...(pages.hints?.() ?? []), [canSwitch ? "tab" : "", all ? "last turn" : "uncommitted"]],
      onKey(data, close) {
        if (pages.onKey?.(data, close)) return true;
        reopens = canSwitch && strokeOf(data) === "tab";
        if (reopens) close();
        return reopens;
      },
    });
    wantsAll = !all;
  }
}
