// The diff of the last turn, from which one key takes back a hunk or a file. The diff is then read again.
import { messageOf } from "../../host/errors.ts";
import { leftovers } from "../../host/rewind-wording.ts";
import type { Result } from "../../protocol/requests.ts";
import type { RewindResult } from "../../protocol/rewind.ts";
import { typedText } from "../keys/stroke.ts";
import { hints, oneLine } from "../text.ts";
import { style } from "../theme.ts";
import { DiffRows, type HunkRows } from "../transcript/diff.ts";
import type { Ui } from "../ui.ts";
import type { PagerOptions } from "../views/pager.ts";
import { placeOf } from "./consent.ts";

interface Outcome {
  text: string;
  isWarning?: boolean;
}

const CHANGED_MEANWHILE: Outcome = { text: "The files have changed meanwhile, so nothing was done.", isWarning: true };

class LastTurnDiff {
  readonly cursor = { index: 0, ranges: [] as HunkRows[] };
  reads = 0;
  laidOut: DiffRows | undefined;
  private isWorking = false;
  private outcome: Outcome | undefined;
  /** What has been taken back in this view, and not put back yet. */
  private readonly takenBack: string[] = [];

  constructor(
    private readonly ui: Ui,
    private turn: Result<"diff/lastTurn">,
  ) {}

  hints(): [string, string][] {
    return this.turn?.diff
      ? [
          ["x", "take back hunk"],
          ["X", "file"],
        ]
      : [];
  }

  rows(width: number): string[] {
    this.laidOut = new DiffRows(width).add(this.turn?.diff ?? "");
    const { rows, hunks } = this.laidOut;
    this.cursor.ranges = hunks;
    if (rows.length > 0) return rows;
    return [
      style.dim(this.turn ? "  No change of the last turn is left." : "  There is no snapshot of a finished turn."),
    ];
  }

  status(): string {
    if (this.isWorking) return style.dim("Working…");
    const undo = this.takenBack.length > 0 ? `  ${hints(["u", "undo"])}` : "";
    const { outcome } = this;
    if (outcome) return (outcome.isWarning ? style.warning : style.success)(oneLine(outcome.text)) + undo;
    const { index, ranges } = this.cursor;
    return ranges[index]
      ? style.dim(`${oneLine(ranges[index].path)} · change ${index + 1} of ${ranges.length}`) + undo
      : undo;
  }

  onKey(data: string): boolean {
    if (this.isWorking) return true;
    this.outcome = undefined;
    const key = typedText(data);
    const selected = this.cursor.ranges[this.cursor.index];
    if (selected && (key === "x" || key === "X")) void this.run(() => this.takeBack(selected, key === "X"));
    else if (key === "u" && this.takenBack.length > 0) void this.run(() => this.putBack());
    else return false;
    return true;
  }

  private async run(work: () => Promise<Outcome | undefined>): Promise<void> {
    const { ui } = this;
    this.isWorking = true;
    try {
      this.outcome = await work();
      this.turn = await ui.agent.request("diff/lastTurn", { threadId: ui.thread.id });
      this.reads++;
    } catch (error) {
      this.outcome = { text: messageOf(error), isWarning: true };
    }
    this.isWorking = false;
    ui.redraw();
  }

  private async takeBack({ path, header }: HunkRows, isWholeFile: boolean): Promise<Outcome | undefined> {
    const { ui, turn } = this;
    if (!turn) return undefined;
    const hunk = isWholeFile || header === undefined ? undefined : { path, header };
    const choice = {
      ...placeOf(ui),
      number: turn.number,
      scope: "files" as const,
      ...(hunk ? { hunk } : { paths: [path] }),
    };
    const subject = hunk ? `a hunk of ${path}` : path;
    const agreed = await ui.agent.request("rewind/preview", choice);
    if (agreed.files && agreed.files.restored.length + agreed.files.deleted.length === 0) {
      return { text: leftovers(agreed.files, {})[0]?.text ?? `${path} is as it was before the turn.`, isWarning: true };
    }
    const result = await ui.agent.request("rewind/restore", { ...choice, agreed });
    if (result.applied) this.takenBack.push(subject);
    return this.report(`Took back ${subject}.`, result);
  }

  private async putBack(): Promise<Outcome> {
    const result = await this.ui.agent.request("rewind/undo", placeOf(this.ui));
    return this.report(`Brought back ${this.takenBack.pop()}.`, result);
  }

  /** The transcript keeps a note too, since the view's own goes with the next key. */
  private report(done: string, { applied, files }: RewindResult): Outcome {
    if (!applied) return CHANGED_MEANWHILE;
    const surprises = (files ? leftovers(files, {}) : []).filter(({ isSurprise }) => isSurprise);
    const text = [done, ...surprises.map(({ text }) => text)].join(" ");
    this.ui.notice(text, surprises.length > 0 ? "warning" : "info");
    return { text, isWarning: surprises.length > 0 };
  }
}

export async function lastTurnDiff(ui: Ui): Promise<PagerOptions> {
  const diff = new LastTurnDiff(ui, await ui.agent.request("diff/lastTurn", { threadId: ui.thread.id }));
  return {
    title: "Changes of the last turn",
    cursor: diff.cursor,
    rows: (width) => diff.rows(width),
    onShow: (range) => diff.laidOut?.colour(range),
    version: () => diff.reads,
    status: () => diff.status(),
    hints: () => diff.hints(),
    onKey: (data) => diff.onKey(data),
  };
}
