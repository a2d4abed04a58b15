// How each kind of entry is drawn.

import { VERSION } from "../../host/identity.ts";
import { textOf } from "../input.ts";
import { band, clean, duration, hang, indent, oneLine, shortPath, wrap } from "../text.ts";
import { type Style, style } from "../theme.ts";
import type { Cell, EntryOf, Look, NoticeKind, TranscriptEntry } from "./entries.ts";
import { renderMarkdown } from "./markdown.ts";
import { MarkdownStream } from "./markdown-stream.ts";
import { mcpCell } from "./mcp-cell.ts";
import { branch, commandCell, exploredCell, patchCell } from "./tool-cells.ts";

export const PROPOSED_PLAN = /^<proposed_plan>\s*$([\s\S]*?)(?:^<\/proposed_plan>|(?![\s\S]))/m;

const bulleted = (text: string, width: number): string[] => hang(style.dim("• "), text, width);

function reply({ text }: EntryOf<"agentMessage">, look: Look, cell: Cell): string[] {
  const source = clean(text);
  if (look.raw) return source.trim() ? wrap(source.trim(), look.width) : [];
  const page = { ...look, width: look.width - 2 };
  const [before = "", plan, ...after] = source.split(PROPOSED_PLAN);
  if (plan === undefined) {
    const stream = cell.live ? (cell.stream ?? new MarkdownStream(page)) : cell.stream?.isExact && cell.stream;
    cell.stream = (cell.live && stream) || undefined;
    return indent(stream ? stream.render(source) : renderMarkdown(source, page), style.dim("• "));
  }
  const card = band(indent(["", ...renderMarkdown(plan, { ...page, width: page.width - 2 }), ""], "  "), look.width);
  const parts = [
    indent(renderMarkdown(before, page), style.dim("• ")),
    [...bulleted(style.bold("Proposed Plan"), look.width), "", ...card],
    indent(renderMarkdown(after.join("\n"), page), style.dim("• ")),
  ];
  return parts.flatMap((rows) => (rows.length > 0 ? ["", ...rows] : [])).slice(1);
}

function reasoning({ summary, content }: EntryOf<"reasoning">, look: Look): string[] {
  const isRaw = look.showReasoning === "raw" && content.length > 0;
  if (look.showReasoning === "none" || !(look.detail || isRaw)) return [];
  const source = clean([...summary, ...(isRaw ? content : [])].join("\n\n"));
  const rows = renderMarkdown(source, { ...look, width: look.width - 2 });
  return indent(
    rows.map((row) => style.dim(style.italic(row))),
    style.dim("• "),
  );
}

function planUpdate({ explanation, plan }: EntryOf<"planUpdate">, { width }: Look): string[] {
  const done = plan.filter(({ status }) => status === "completed").length;
  const steps = plan.flatMap(({ step, status }) => {
    if (status === "completed") return hang(style.success("✔ "), style.dim(style.strike(clean(step))), width - 4);
    const paint: Style = status === "pending" ? style.dim : (text) => style.accent(style.bold(text));
    return hang(paint("□ "), paint(clean(step)), width - 4);
  });
  const why = explanation ? wrap(style.dim(style.italic(clean(explanation))), width - 4) : [];
  const heading = style.bold("Updated Plan") + style.dim(` · ${done}/${plan.length} complete`);
  return [...bulleted(heading, width), ...branch([...why, ...steps])];
}

function notice({ kind, text }: EntryOf<"notice">, { width }: Look): string[] {
  const forms: Record<NoticeKind, [mark: string, paint?: Style]> = {
    info: [style.dim("•")],
    warning: [style.warning("⚠"), style.warning],
    error: [style.error("■"), style.error],
    approved: [style.success("✔")],
    refused: [style.error("✗")],
  };
  const [mark, paint] = forms[kind];
  return hang(`${mark} `, paint?.(clean(text)) ?? clean(text), width);
}

const SUB_AGENT_VERBS = {
  started: "Started",
  interacted: "Gave more to",
  interrupted: "Stopped",
  completed: "Heard from",
};

const CELLS: { [T in TranscriptEntry["type"]]: (entry: EntryOf<T>, look: Look, cell: Cell) => string[] } = {
  header: ({ cwd, tip }, { width }) => [
    `  ${style.dim(">_")} ${style.bold("codEx")} ${style.dim(`(v${VERSION})`)}`,
    ...hang("     ", style.dim(shortPath(cwd)), width),
    ...(tip ? ["", ...hang("  ", `${style.bold("Tip:")} ${tip}`, width)] : []),
  ],
  userMessage({ content }, { width, raw }) {
    const text = clean(textOf(content));
    return raw ? wrap(text, width) : band(["", ...hang(style.bold("› "), text, width - 1), ""], width);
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
  imageView: ({ path }, { width, cwd }) => bulleted(`${style.bold("Viewed")} ${shortPath(path, cwd)}`, width),
  webSearch: ({ query }, { width }, { live }) =>
    bulleted(`${style.bold(live ? "Searching the web" : "Searched the web")} ${oneLine(query)}`, width),
  contextCompaction: (_, { width }, { live }) => (live ? [] : bulleted("Context compacted", width)),
  printed: (entry, { width }) => entry.render(width),
  worked({ milliseconds, endedAt }) {
    const took = milliseconds < 1000 ? "<1s" : duration(milliseconds);
    return [style.dim(`  Worked for ${took} • ${endedAt.toTimeString().slice(0, 5)}`)];
  },
};

export function drawCell(cell: Cell, look: Look): string[] {
  const draw = CELLS[cell.entry.type] as (entry: TranscriptEntry, look: Look, cell: Cell) => string[];
  if (cell.hidden) return [];
  try {
    return draw(cell.entry, cell.expanded ? { ...look, detail: true } : look, cell);
  } catch {
    // Markdown can nest deeper than the stack goes, and a formula or a diagram can trip the library that draws it.
    return cell.entry.type === "reasoning" ? [] : draw(cell.entry, { ...look, raw: true }, cell);
  }
}

/** For a pager: nothing is folded. */
export function drawInDetail(entries: TranscriptEntry[], look: Look): string[] {
  return entries.flatMap((entry) => {
    const rows = drawCell({ entry, start: 0, expanded: true }, look);
    return rows.length > 0 ? [...rows, ""] : [];
  });
}
