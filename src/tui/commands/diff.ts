// /diff: the uncommitted changes, or the changes of the last turn.
import { UserError } from "../../host/errors.ts";
import { strokeOf } from "../keys/stroke.ts";
import { lastTurnDiff } from "../restore/last-turn.ts";
import { style } from "../theme.ts";
import { DiffRows } from "../transcript/diff.ts";
import type { Ui } from "../ui.ts";
import { type PagerOptions, showPager } from "../views/pager.ts";

async function uncommitted({ agent, thread }: Ui): Promise<PagerOptions | undefined> {
  const changes = await agent.request("diff/uncommitted", { threadId: thread.id });
  if (!changes) return undefined;
  const parts = Object.entries({
    Staged: changes.staged,
    "Not staged": changes.unstaged,
    Untracked: changes.untracked,
  }).filter(([, diff]) => diff);
  let laidOut: DiffRows | undefined;
  function rows(width: number): string[] {
    if (parts.length === 0) return [style.dim("  Nothing has changed since the last commit.")];
    laidOut = new DiffRows(width);
    for (const [name, diff] of parts) {
      laidOut.rows.push(style.accent(style.bold(name)));
      laidOut.add(diff).rows.push("");
    }
    return laidOut.rows;
  }
  return { title: "Uncommitted changes", rows, onShow: (range) => laidOut?.colour(range) };
}

export async function showDiff(ui: Ui, text: string): Promise<void> {
  if (text && text !== "last")
    throw new UserError("Type /diff for all that is not committed, or /diff last for the last turn.");
  for (let wantsAll = !text, reopens = true; reopens; ) {
    const all: PagerOptions | undefined = wantsAll ? await uncommitted(ui) : undefined;
    // Outside a repository, only the last turn can be shown.
    const canSwitch = !wantsAll || all !== undefined;
    const pages: PagerOptions = all ?? (await lastTurnDiff(ui));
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
