// How commands and patches are drawn: a few rows at first, and everything in detail.
import type { CommandItem, FileChangeItem, ItemStatus } from "../../protocol/items.ts";
import { clean, duration, fit, hang, indent, oneLine, plural, wrap } from "../text.ts";
import { style } from "../theme.ts";
import { counts, linesOf, nameOf, renderLines } from "./diff.ts";
import type { Cell, EntryOf, Look } from "./entries.ts";
import { type Exploration, explorationsOf, paintScript, scriptOf } from "./scripts.ts";

const OUTPUT_LINES = 4;
const OWN_OUTPUT_LINES = 50;
const SCRIPT_ROWS = 3;
const DIFF_LINES = 40;

export const branch = (rows: string[]): string[] => indent(rows, style.dim("  └ "));

export function more(count: number, { detailKey }: Look): string {
  return style.dim(`+ ${plural(count, "line")}${detailKey && ` (${detailKey} to expand)`}`);
}

export function bullet(status: ItemStatus): string {
  const marks = {
    inProgress: style.dim("◦"),
    completed: style.success("•"),
    failed: style.error("•"),
    declined: style.error("✗"),
  };
  return `${marks[status]} `;
}

/** As a terminal would leave them: without colour codes, and with only the last state of a progress bar. */
function outputLines(output: string): string[] {
  const lines = output.trimEnd() ? output.trimEnd().split(/\r*\n/) : [];
  return lines.map((line) => line.slice(line.lastIndexOf("\r") + 1));
}

const shown = (line: string): string => clean(Bun.stripANSI(line));

function verbOf({ status, exitCode, source }: CommandItem): string {
  if (status === "failed") return exitCode === null ? "Stopped" : `Failed (exit ${exitCode})`;
  return { inProgress: "Running", declined: "Declined", completed: source === "userShell" ? "You ran" : "Ran" }[status];
}

function commandInDetail(item: CommandItem, { width }: Look): string[] {
  const took = item.durationMs === null ? "" : style.dim(` · ${duration(item.durationMs)}`);
  return [
    ...hang(style.mode("$ "), paintScript(scriptOf(item.argv)), width),
    ...outputLines(item.aggregatedOutput).flatMap((line) => wrap(shown(line), width)),
    (item.status === "completed" ? style.success("✓") : bullet(item.status) + verbOf(item)) + took,
  ];
}

export function commandCell(item: CommandItem, look: Look, { awaitsApproval }: Cell): string[] {
  if (!awaitsApproval && (look.detail || look.raw)) return commandInDetail(item, look);
  const { width } = look;
  const heading = `${style.bold(awaitsApproval ? "Proposed" : verbOf(item))} ${paintScript(scriptOf(item.argv))}`;
  const script = hang(bullet(item.status), heading, width, style.dim("  │ "));
  const hidden = script.length - SCRIPT_ROWS;
  if (hidden > 1) script.splice(SCRIPT_ROWS, hidden, style.dim("  │ ") + more(hidden, look));

  const isOwn = item.source === "userShell";
  const lines = outputLines(item.aggregatedOutput);
  const limit = isOwn ? OWN_OUTPUT_LINES : OUTPUT_LINES;
  const tail = lines.length > limit + 1 ? lines.slice(-limit) : lines;
  const output = tail.flatMap((line) =>
    isOwn ? wrap(shown(line), width - 4) : style.dim(fit(shown(line.slice(0, width * 20)), width - 4)),
  );
  if (tail.length < lines.length) output.unshift(more(lines.length - tail.length, look));
  if (lines.length === 0 && item.exitCode !== null) output.push(style.dim("(no output)"));
  return [...script, ...branch(output)];
}

export function exploredCell({ commands }: EntryOf<"explored">, look: Look): string[] {
  if (look.detail || look.raw) return commands.flatMap((item) => ["", ...commandInDetail(item, look)]).slice(1);
  const steps: (Exploration & { trouble: string })[] = [];
  for (const item of commands) {
    for (const step of explorationsOf(scriptOf(item.argv)) ?? []) {
      const foundNothing = step.verb === "Search" && item.exitCode === 1;
      const failed = item.status === "failed" || item.status === "declined";
      const trouble = foundNothing ? style.dim(" (no match)") : failed ? style.error(` ${verbOf(item)}`) : "";
      const last = steps.at(-1);
      if (last?.verb !== "Read" || step.verb !== "Read" || trouble || last.trouble) steps.push({ ...step, trouble });
      else if (!last.subject.split(", ").includes(step.subject)) last.subject += `, ${step.subject}`;
    }
  }
  const rows = steps.flatMap(({ verb, subject, place, trouble }) => {
    const where = place ? style.dim(" in ") + oneLine(place) : "";
    return hang(`${style.accent(verb)} `, oneLine(subject) + where + trouble, look.width - 4);
  });
  const isRunning = commands.some((item) => item.status === "inProgress");
  return [`${style.dim(isRunning ? "◦" : "•")} ${style.bold(isRunning ? "Exploring" : "Explored")}`, ...branch(rows)];
}

export function patchCell({ changes, status }: FileChangeItem, look: Look): string[] {
  const { width, cwd } = look;
  const files = changes.map((change) => ({ change, lines: linesOf(change) }));
  const only = changes.length === 1 ? changes[0] : undefined;
  const completed = { add: "Added", delete: "Deleted", update: "Edited" }[only?.kind.type ?? "update"];
  const verb = { inProgress: "Proposed", declined: "Declined", failed: "Failed to edit", completed }[status];
  const subject = only ? nameOf(only, cwd) : plural(changes.length, "file");
  const heading = `${style.bold(verb)} ${subject} ${counts(files.flatMap(({ lines }) => lines))}`;
  const bodies = files.flatMap(({ change, lines }, index) => {
    const wasNotMade = status === "declined" || status === "failed";
    const limit = wasNotMade || (change.kind.type === "delete" && status === "completed") ? 0 : DIFF_LINES;
    const part = look.detail || lines.length <= limit + 1 ? lines : lines.slice(0, limit);
    return [
      ...(index > 0 && part.length > 0 ? [""] : []),
      ...(only ? [] : branch(wrap(`${nameOf(change, cwd)} ${counts(lines)}`, width - 4))),
      ...renderLines(part, change.path, width),
      ...(part.length < lines.length ? [`    ${more(lines.length - part.length, look)}`] : []),
    ];
  });
  return [...hang(bullet(status), heading, width), ...bodies];
}
