// /context.
import { relative } from "node:path";
import { isInside } from "../../host/paths.ts";
import type { ContextPart, ContextUsage, ThreadInfo } from "../../protocol/threads.ts";
import { compactNumber } from "../status/items.ts";
import { headline, oneLine, pad, shortPath, widthOf, wrap, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import type { Ui } from "../ui.ts";

const BAR_CELLS = 20;
/** The width of a row without its label and its bar. */
const FIGURES_WIDTH = 20;

/** The rows come in this order. */
const LABELS: Record<ContextPart["kind"], string> = {
  instructions: "Instructions",
  instructionFile: "File",
  earlierInstructionFiles: "Outdated AGENTS.md text",
  skills: "Skills",
  memories: "Memories",
  tools: "Built-in tools",
  mcpServer: "MCP server",
  summary: "Summary of earlier turns",
  userMessages: "Your messages",
  replies: "Replies",
  reasoning: "Reasoning",
  toolCalls: "Tool calls",
  toolOutputs: "Tool outputs",
};

const nameOfFile = (path: string, { cwd, projectRoot }: ThreadInfo): string =>
  isInside(path, projectRoot) ? oneLine(relative(cwd, path)) : shortPath(path);

function labelOf({ kind, name, tokens }: ContextPart, thread: ThreadInfo): string {
  if (name === undefined) return LABELS[kind];
  if (kind === "instructionFile") return nameOfFile(name, thread);
  return `${LABELS[kind]} ${oneLine(name)}${tokens === 0 ? " (on demand)" : ""}`;
}

function render(
  { contextWindow, usedTokens, isMeasured, parts }: ContextUsage,
  thread: ThreadInfo,
  width: number,
): string[] {
  const ordered = Object.keys(LABELS).flatMap((kind) => parts.filter((part) => part.kind === kind));
  const labels = ordered.map((part) => labelOf(part, thread));
  const labelWidth = Math.max(8, Math.min(Math.max(...labels.map(widthOf)), width - FIGURES_WIDTH));
  const cells = Math.max(0, Math.min(BAR_CELLS, width - FIGURES_WIDTH - labelWidth));
  const largest = Math.max(1, ...parts.map(({ tokens }) => tokens));
  function row(label: string, tokens: number, bar = ""): string[] {
    const [first = "", ...rest] = wrap(label, labelWidth);
    const share = `${((100 * tokens) / contextWindow).toFixed(1)}%`;
    const figures = `${compactNumber(tokens).padStart(7)} ${style.dim(share.padStart(7))}`;
    return [`  ${pad(first, labelWidth)} ${figures}  ${bar}`, ...rest.map((text) => `  ${text}`)];
  }
  const note = isMeasured ? "The total is the provider's count, and its parts are estimates." : "These are estimates.";
  return [
    headline("Context", `${compactNumber(usedTokens)} of ${compactNumber(contextWindow)} tokens`),
    ...ordered.flatMap((part) =>
      row(labelOf(part, thread), part.tokens, style.accent("■".repeat(Math.round((cells * part.tokens) / largest)))),
    ),
    ...row("Free", Math.max(0, contextWindow - usedTokens)).map(style.bold),
    ...wrapAfter("  ", style.dim(note), width),
  ];
}

export async function showContext(ui: Ui): Promise<void> {
  const { thread } = ui;
  const usage = await ui.agent.request("thread/context/read", { threadId: thread.id });
  ui.print((width) => render(usage, thread, width));
}
