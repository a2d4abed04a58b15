// The rows above the composer: what the turn is doing, and what waits for it.
import { textOf, typedFormOf } from "../input.ts";
import type { Keymap } from "../keys/keymap.ts";
import { clean, duration, hints, plural, truncate, widthOf, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import type { Session } from "./session.ts";

export const FRAME_MS = 100;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const WAITING_SHOWN = 3;

export interface Progress {
  done: number;
  total: number;
}

const frame = (): number => Math.floor(performance.now() / FRAME_MS);

export const spinner = (isAnimated: boolean): string => (isAnimated ? SPINNER.charAt(frame() % SPINNER.length) : "•");

/** Moves a bold highlight along the text, frame by frame. */
function shimmer(text: string): string {
  const start = (frame() % (widthOf(text) + 10)) - 3;
  const from = Math.max(0, start);
  const to = Math.max(0, start + 4);
  return Bun.sliceAnsi(text, 0, from) + style.bold(Bun.sliceAnsi(text, from, to)) + Bun.sliceAnsi(text, to);
}

function labelOf({ turn, transcript, thread }: Session, snapshot: Progress | undefined): string {
  if (snapshot) return `Saving a snapshot: ${snapshot.done} of ${snapshot.total} files`;
  if (transcript.open.values().some(({ item }) => item.type === "contextCompaction")) return "Compacting the context";
  return turn?.retrying || turn?.hook || (thread.showReasoning !== "none" && turn?.thought) || "Working";
}

function waiting(heading: string, texts: string[], width: number): string[] {
  if (texts.length === 0) return [];
  const rows = texts.slice(-WAITING_SHOWN).map((text) => `↳ ${clean(text.slice(0, width * 2)).replace(/\s+/g, " ")}`);
  if (texts.length > rows.length) rows.unshift(`↳ ${texts.length - rows.length} earlier`);
  return [`${style.dim("•")} ${heading}`, ...rows.map((row) => `  ${style.dim(row)}`)];
}

export function renderActivity(
  session: Session,
  width: number,
  { keymap, isAnimated, snapshot }: { keymap: Keymap; isAnimated: boolean; snapshot?: Progress },
): string[] {
  const { turn, steers, queue, transcript } = session;
  const rows: string[] = [];
  if (turn) {
    const elapsed = performance.now() - turn.startedAt;
    const stop = keymap.label("chat", "interrupt_turn") || "esc esc";
    const suffix = style.dim(` (${elapsed < 1000 ? "0s" : duration(elapsed)} • ${stop} to interrupt)`);
    const mark = `${style.accent(spinner(isAnimated))} `;
    const doing = clean(labelOf(session, snapshot)).replaceAll("\n", " ");
    const label = truncate(doing, Math.max(12, width - widthOf(suffix) - 2));
    // The cause of a retry is at the end of its message.
    if (turn.retrying) rows.push(...wrapAfter(mark, style.warning(truncate(doing, width * 2)) + suffix, width));
    else rows.push(mark + (isAnimated ? shimmer(label) : label) + suffix);
  } else if (snapshot) rows.push(`${style.dim("•")} Files: ${snapshot.done} of ${snapshot.total}`);
  else if (transcript.open.size > 0) {
    const count = style.dim(`${plural(transcript.open.size, "command")} still running · `);
    rows.push(`  ${count}${hints(["/ps", "to list"], ["/stop", "to end"])}`);
  }
  const edit = keymap.label("chat", "edit_queued_message");
  return [
    ...rows,
    ...waiting("To be sent after this step", steers.map(textOf), width),
    ...waiting(`Queued${edit && style.dim(` (${edit} edits the last)`)}`, queue.map(typedFormOf), width),
  ];
}
