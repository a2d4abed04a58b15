// How commands, patches and MCP calls are drawn: a few rows at first, and everything in detail.

import { type Exploration, explorationsOf } from "../../host/explorations.ts";
import type { CommandItem, FileChange, FileChangeItem, ItemStatus, McpToolCallItem } from "../../protocol/items.ts";
import { clean, duration, indent, oneLine, plural, truncate, wrap, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import { counts, type DiffLine, linesOf, nameOf, renderLines, withLessContext } from "./diff.ts";
import type { Cell, EntryOf, RenderOptions } from "./entries.ts";
import { paintScript, scriptOf } from "./scripts.ts";

const OUTPUT_LINES = 4;
const OWN_OUTPUT_LINES = 50;
const SCRIPT_ROWS = 3;
const DIFF_LINES = 40;
/** A new or deleted file, or a change of more than `DIFF_LINES` that has been made, is folded to this many. */
const FOLDED_LINES = 5;
/** A shell reports these for a command that was ended by SIGINT, SIGKILL or SIGTERM. */
const STOPPED_CODES = [130, 137, 143];
/** A call that changed more files than this shows only some names, until it is expanded. */
const CHANGED_FILES = 5;
const CHANGE_VERBS = { add: "Added", delete: "Deleted", update: "Edited" };

export const nested = (rows: string[]): string[] => indent(rows, style.dim("  └ "));

function more(count: number, { detailKey }: RenderOptions, noun = "line"): string {
  return style.dim(`+ ${plural(count, noun)}${detailKey && ` (${detailKey} to expand)`}`);
}

function bullet(status: ItemStatus): string {
  const marks = {
    inProgress: style.dim("◦"),
    completed: style.success("•"),
    failed: style.error("•"),
    declined: style.error("✗"),
  };
  return `${marks[status]} `;
}

/** The lines of a command's output, without blank ones at its ends, and with only the last state of a progress bar. */
function outputLines(output: string): string[] {
  const text = output.trimEnd().replace(/^\s*\n/, "");
  const lines = text ? text.split(/\r*\n/) : [];
  return lines.map((line) => line.slice(line.lastIndexOf("\r") + 1));
}

const shown = (line: string): string => clean(Bun.stripANSI(line));

function verbOf({ status, exitCode, source }: CommandItem): string {
  if (status === "failed" && exitCode === null) return "Stopped";
  if (status === "failed") return `${STOPPED_CODES.includes(exitCode ?? 0) ? "Stopped" : "Failed"} (exit ${exitCode})`;
  return { inProgress: "Running", declined: "Declined", completed: source === "userShell" ? "You ran" : "Ran" }[status];
}

const linesToShow = ({ kind }: FileChange, lines: DiffLine[], isMade = true): number =>
  kind.type !== "update" || (isMade && lines.length > DIFF_LINES) ? FOLDED_LINES : DIFF_LINES;

const diffOf = (change: FileChange, { detail }: RenderOptions): DiffLine[] =>
  detail ? linesOf(change) : withLessContext(linesOf(change));

function foldedDiff(path: string, lines: DiffLine[], limit: number, options: RenderOptions): string[] {
  const part = options.detail || lines.length <= limit + 1 ? lines : lines.slice(0, limit);
  const rows = renderLines(part, path, options.width);
  // A few long lines, as of minified code, would otherwise fill the screen.
  const kept = options.detail ? rows : rows.slice(0, 2 * (limit + 1));
  const hidden = lines.length - part.length + rows.length - kept.length;
  return hidden > 0 ? [...kept, `    ${more(hidden, options)}`] : kept;
}

/** The files that changed while a command or an MCP call ran. Together they get the room of one patched file. */
function changeRows(changes: FileChange[] | undefined, options: RenderOptions): string[] {
  if (!changes) return [];
  const isListOnly = !options.detail && changes.length > CHANGED_FILES;
  const shown = isListOnly ? changes.slice(0, CHANGED_FILES - 1) : changes;
  const rows = shown.flatMap((change) => {
    const lines = diffOf(change, options);
    const name = `${style.bold(CHANGE_VERBS[change.kind.type])} ${nameOf(change, options.cwd)}`;
    const heading = nested(wrap(lines.length > 0 ? `${name} ${counts(lines)}` : name, options.width - 4));
    if (isListOnly || (change.kind.type === "delete" && !options.detail)) return heading;
    const limit = linesToShow(change, lines);
    return [
      ...heading,
      ...foldedDiff(change.path, lines, Math.min(limit, Math.floor(DIFF_LINES / shown.length)), options),
    ];
  });
  return isListOnly ? [...rows, `    ${more(changes.length - shown.length, options, "file")}`] : rows;
}

function commandInDetail(item: CommandItem, options: RenderOptions): string[] {
  const { width } = options;
  const took = item.durationMs === null ? "" : style.dim(` · ${duration(item.durationMs)}`);
  return [
    ...wrapAfter(style.mode("$ "), paintScript(scriptOf(item.argv)), width),
    ...outputLines(item.aggregatedOutput).flatMap((line) => wrap(shown(line), width)),
    (item.status === "completed" ? style.success("✓") : bullet(item.status) + verbOf(item)) + took,
    ...changeRows(item.changes, options),
  ];
}

export function commandCell(item: CommandItem, options: RenderOptions, { awaitsApproval }: Cell): string[] {
  if (!awaitsApproval && (options.detail || options.raw)) return commandInDetail(item, options);
  const { width } = options;
  const heading = `${style.bold(awaitsApproval ? "Proposed" : verbOf(item))} ${paintScript(scriptOf(item.argv))}`;
  const script = wrapAfter(bullet(item.status), heading, width, style.dim("  │ "));
  const hidden = script.length - SCRIPT_ROWS;
  if (hidden > 1) script.splice(SCRIPT_ROWS, hidden, style.dim("  │ ") + more(hidden, options));

  const isOwn = item.source === "userShell";
  const lines = outputLines(item.aggregatedOutput);
  const limit = isOwn ? OWN_OUTPUT_LINES : OUTPUT_LINES;
  const tail = lines.length > limit + 1 ? (isOwn ? lines : lines.filter((line) => line.trim())).slice(-limit) : lines;
  const output = tail.flatMap((line) =>
    isOwn ? wrap(shown(line), width - 4) : style.dim(truncate(shown(line.slice(0, width * 20)), width - 4)),
  );
  if (tail.length < lines.length) output.unshift(more(lines.length - tail.length, options));
  if (lines.length === 0 && item.exitCode !== null && !item.changes?.length) output.push(style.dim("(no output)"));
  return [...script, ...nested(output), ...changeRows(item.changes, options)];
}

export function exploredCell({ commands }: EntryOf<"explored">, options: RenderOptions): string[] {
  if (options.detail || options.raw)
    return commands.flatMap((item) => ["", ...commandInDetail(item, options)]).slice(1);
  const steps: (Exploration & { failureNote: string })[] = [];
  for (const item of commands) {
    for (const step of explorationsOf(scriptOf(item.argv)) ?? []) {
      const foundNothing = step.verb === "Search" && item.exitCode === 1;
      const failed = item.status === "failed" || item.status === "declined";
      const failureNote = foundNothing ? style.dim(" (no match)") : failed ? style.error(` ${verbOf(item)}`) : "";
      const last = steps.at(-1);
      if (last?.verb !== "Read" || step.verb !== "Read" || failureNote || last.failureNote)
        steps.push({ ...step, failureNote });
      else if (!last.subject.split(", ").includes(step.subject)) last.subject += `, ${step.subject}`;
    }
  }
  const rows = steps.flatMap(({ verb, subject, place, failureNote }) => {
    const where = place ? style.dim(" in ") + oneLine(place) : "";
    return wrapAfter(`${style.accent(verb)} `, oneLine(subject) + where + failureNote, options.width - 4);
  });
  const isRunning = commands.some((item) => item.status === "inProgress");
  const heading = `${style.dim(isRunning ? "◦" : "•")} ${style.bold(isRunning ? "Exploring" : "Explored")}`;
  return [heading, ...nested(rows), ...commands.flatMap(({ changes }) => changeRows(changes, options))];
}

export function patchCell({ changes, status }: FileChangeItem, options: RenderOptions): string[] {
  const { width, cwd } = options;
  const files = changes.map((change) => ({ change, lines: diffOf(change, options) }));
  const only = changes.length === 1 ? changes[0] : undefined;
  const completed = CHANGE_VERBS[only?.kind.type ?? "update"];
  const verb = { inProgress: "Proposed", declined: "Declined", failed: "Failed to edit", completed }[status];
  const subject = only ? nameOf(only, cwd) : plural(changes.length, "file");
  const heading = `${style.bold(verb)} ${subject} ${counts(files.flatMap(({ lines }) => lines))}`;
  const bodies = files.flatMap(({ change, lines }, index) => {
    const wasNotMade = status === "declined" || status === "failed";
    const isGone = wasNotMade || (change.kind.type === "delete" && status === "completed");
    const showsLines = lines.length > 0 && (options.detail || !isGone);
    return [
      ...(index > 0 && showsLines ? [""] : []),
      ...(only ? [] : nested(wrap(`${nameOf(change, cwd)} ${counts(lines)}`, width - 4))),
      ...(showsLines
        ? foldedDiff(change.path, lines, linesToShow(change, lines, status === "completed"), options)
        : []),
    ];
  });
  return [...wrapAfter(bullet(status), heading, width), ...bodies];
}

export function resultText({ result, error }: McpToolCallItem): string {
  const blocks = result?.content.map((block) => (block.type === "text" ? block.text : `[${block.type}]`)) ?? [];
  return error?.message ?? (blocks.join("\n") || (JSON.stringify(result?.structuredContent) ?? ""));
}

export function mcpCell(item: McpToolCallItem, options: RenderOptions, { awaitsApproval }: Cell): string[] {
  const { width } = options;
  const verb = awaitsApproval
    ? "Proposed"
    : { inProgress: "Calling", completed: "Called", failed: "Failed" }[item.status];
  const name = style.accent(oneLine(`${item.server}.${item.tool}`));
  const heading = `${style.bold(verb)} ${name} ${style.dim(oneLine(JSON.stringify(item.arguments)))}`;
  const text = resultText(item).trimEnd();
  const lines = text ? text.split(/\r?\n/) : [];
  if (options.detail || options.raw) {
    const output = lines.flatMap((line) => wrap(clean(line), width - 4));
    return [...wrapAfter(bullet(item.status), heading, width), ...nested(output), ...changeRows(item.changes, options)];
  }
  const head = lines.slice(0, OUTPUT_LINES).map((line) => clean(line.slice(0, width * OUTPUT_LINES)));
  const rows = head.flatMap((line) => (item.error ? wrap(line, width - 4) : style.dim(truncate(line, width - 4))));
  if (lines.length > head.length) rows.push(more(lines.length - head.length, options));
  return [truncate(bullet(item.status) + heading, width), ...nested(rows), ...changeRows(item.changes, options)];
}
