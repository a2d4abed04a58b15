// How each kind of entry is drawn.

import { VERSION } from "../../host/identity.ts";
import { describeChanged } from "../../host/rewind-wording.ts";
import { textOf } from "../input.ts";
import { clean, duration, indent, oneLine, shortPath, withBackground, wrap, wrapAfter } from "../text.ts";
import { type Style, style } from "../theme.ts";
import type { Cell, EntryOf, NoticeKind, RenderOptions, TranscriptEntry } from "./entries.ts";
import { foldOf, foldRow } from "./folds.ts";
import { renderMarkdown } from "./markdown.ts";
import { MarkdownStream } from "./markdown-stream.ts";
import { commandCell, exploredCell, mcpCell, nested, patchCell } from "./tool-cells.ts";

export const PROPOSED_PLAN = /^<proposed_plan>\s*$([\s\S]*?)(?:^<\/proposed_plan>|(?![\s\S]))/m;

const bulleted = (text: string, width: number): string[] => wrapAfter(style.dim("• "), text, width);

function reply({ text }: EntryOf<"agentMessage">, options: RenderOptions, cell: Cell): string[] {
  const source = clean(text);
  if (options.raw) return source.trim() ? wrap(source.trim(), options.width) : [];
  const inner = { ...options, width: options.width - 2 };
  const [before = "", plan, ...after] = source.split(PROPOSED_PLAN);
  if (plan === undefined) {
    const stream = cell.live ? (cell.stream ?? new MarkdownStream(inner)) : cell.stream?.isExact && cell.stream;
    cell.stream = (cell.live && stream) || undefined;
    return indent(stream ? stream.render(source, cell.live === true) : renderMarkdown(source, inner), style.dim("• "));
  }
  const card = indent(["", ...renderMarkdown(plan, { ...inner, width: inner.width - 2 }), ""], "  ");
  const parts = [
    indent(renderMarkdown(before, inner), style.dim("• ")),
    [...bulleted(style.bold("Proposed Plan"), options.width), "", ...withBackground(card, options.width)],
    indent(renderMarkdown(after.join("\n"), inner), style.dim("• ")),
  ];
  return parts.flatMap((rows) => (rows.length > 0 ? ["", ...rows] : [])).slice(1);
}

function reasoning({ summary, content }: EntryOf<"reasoning">, options: RenderOptions): string[] {
  const isRaw = options.showReasoning === "raw" && content.length > 0;
  if (options.showReasoning === "none" || !(options.detail || isRaw)) return [];
  const source = clean([...summary, ...(isRaw ? content : [])].join("\n\n"));
  const rows = renderMarkdown(source, { ...options, width: options.width - 2 });
  return indent(
    rows.map((row) => style.dim(style.italic(row))),
    style.dim("• "),
  );
}

function planUpdate({ explanation, plan }: EntryOf<"planUpdate">, { width }: RenderOptions): string[] {
  const done = plan.filter(({ status }) => status === "completed").length;
  const steps = plan.flatMap(({ step, status }) => {
    if (status === "completed") return wrapAfter(style.success("✔ "), style.dim(style.strike(clean(step))), width - 4);
    const paint: Style = status === "pending" ? style.dim : (text) => style.accent(style.bold(text));
    return wrapAfter(paint("□ "), paint(clean(step)), width - 4);
  });
  const why = explanation ? wrap(style.dim(style.italic(clean(explanation))), width - 4) : [];
  const heading = style.bold("Updated Plan") + style.dim(` · ${done}/${plan.length} complete`);
  return [...bulleted(heading, width), ...nested([...why, ...steps])];
}

function notice({ kind, text }: EntryOf<"notice">, { width }: RenderOptions): string[] {
  const forms: Record<NoticeKind, [mark: string, paint?: Style]> = {
    info: [style.dim("•")],
    warning: [style.warning("⚠"), style.warning],
    error: [style.error("■"), style.error],
    interrupted: [style.warning("■")],
    approved: [style.success("✔")],
    refused: [style.error("✗")],
  };
  const [mark, paint] = forms[kind];
  return wrapAfter(`${mark} `, paint?.(clean(text)) ?? clean(text), width);
}

function turnEnd({ worked, changed }: EntryOf<"turnEnd">, { width }: RenderOptions): string[] {
  const took = worked && `Worked for ${worked.milliseconds < 1000 ? "<1s" : duration(worked.milliseconds)}`;
  const parts = [took, worked?.endedAt.toTimeString().slice(0, 5), changed && describeChanged(changed)];
  return wrapAfter("  ", style.dim(parts.filter(Boolean).join(" • ")), width);
}

const SUB_AGENT_VERBS = {
  started: "Started",
  interacted: "Gave more to",
  interrupted: "Stopped",
  completed: "Heard from",
};

const CELLS: { [T in TranscriptEntry["type"]]: (entry: EntryOf<T>, options: RenderOptions, cell: Cell) => string[] } = {
  header: ({ cwd, tip }, { width }) => [
    `  ${style.dim(">_")} ${style.bold("codEx")} ${style.dim(`(v${VERSION})`)}`,
    ...wrapAfter("     ", style.dim(shortPath(cwd)), width),
    ...(tip ? ["", ...wrapAfter("  ", `${style.bold("Tip:")} ${tip}`, width)] : []),
  ],
  userMessage({ content }, { width, raw }) {
    const text = clean(textOf(content));
    return raw ? wrap(text, width) : withBackground(["", ...wrapAfter(style.bold("› "), text, width - 1), ""], width);
  },
  agentMessage: reply,
  reasoning,
  commandExecution: commandCell,
  explored: exploredCell,
  fileChange: patchCell,
  mcpToolCall: mcpCell,
  planUpdate,
  notice,
  subAgentActivity: ({ kind, agentPath }, { width }) =>
    bulleted(`${style.bold(SUB_AGENT_VERBS[kind])} ${style.accent(oneLine(agentPath))}`, width),
  imageGeneration: ({ status, revisedPrompt, savedPath }, { width }) => {
    const title = { in_progress: "Generating an image", completed: "Generated", failed: "Could not generate an image" };
    return bulleted(`${style.bold(title[status])} ${oneLine(savedPath ?? revisedPrompt ?? "")}`, width);
  },
  imageView: ({ path }, { width, cwd }) => bulleted(`${style.bold("Viewed")} ${shortPath(path, cwd)}`, width),
  functionCallOutput: ({ name }, { width }) => bulleted(`${style.bold("Received from")} ${oneLine(name)}`, width),
  webSearch: ({ query }, { width }, { live }) =>
    bulleted(`${style.bold(live ? "Searching the web" : "Searched the web")} ${oneLine(query)}`, width),
  contextCompaction: (_, { width }, { live }) => (live ? [] : bulleted("Context compacted", width)),
  printed: (entry, { width }) => entry.render(width),
  turnEnd,
};

export function drawCell(cell: Cell, given: RenderOptions): string[] {
  // The scrollbar covers the last column, which only the background of a message may reach.
  const options = cell.entry.type === "userMessage" ? given : { ...given, width: given.width - 1 };
  const draw = CELLS[cell.entry.type] as (entry: TranscriptEntry, options: RenderOptions, cell: Cell) => string[];
  if (cell.hidden) return [];
  const fold = foldOf(cell, options);
  if (fold) return fold[0] === cell ? [foldRow(fold, options)] : [];
  try {
    return draw(cell.entry, cell.expanded ? { ...options, detail: true } : options, cell);
  } catch {
    // Markdown can nest deeper than the stack goes, and a formula or a diagram can trip the library that draws it.
    return cell.entry.type === "reasoning" ? [] : draw(cell.entry, { ...options, raw: true }, cell);
  }
}

/** Draws entries for a pager, with nothing folded. */
export function drawInDetail(entries: TranscriptEntry[], options: RenderOptions): string[] {
  return entries.flatMap((entry) => {
    const rows = drawCell({ entry, start: 0, expanded: true }, options);
    return rows.length > 0 ? [...rows, ""] : [];
  });
}
