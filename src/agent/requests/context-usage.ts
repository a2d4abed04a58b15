// What would fill the context window if the thread sent its next request now. A provider tells only the total, so the
// parts are estimated from their sizes and scaled to that total.
import { isToolOutput, textOf } from "../../model/history.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import type { ContextPart, ContextUsage } from "../../protocol/threads.ts";
import { declaration } from "../../tools/code-mode/declarations.ts";
import type { Tool } from "../../tools/tool.ts";
import { estimateTokens } from "../../tools/truncate.ts";
import type { Thread } from "../thread/thread.ts";
import { itemTokens } from "../turn/compaction.ts";
import { AGENTS_MD, contextUpdates, isFromPerson } from "../turn/context.ts";

type Kind = ContextPart["kind"];

const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);

const toolTokens = ({ name, description, input }: Tool): number =>
  estimateTokens(JSON.stringify({ name, description, input }));

/** A server's tools cost nothing until they are searched for, unless they are offered or declared to scripts. */
function toolParts(thread: Thread): ContextPart[] {
  const { offered, usesCodeMode } = thread.toolset();
  const isDeclared = (tool: Tool) => usesCodeMode && !tool.isDirect && !tool.deferred;
  const tokensOf = (tool: Tool) =>
    (offered.includes(tool) ? toolTokens(tool) : 0) + (isDeclared(tool) ? estimateTokens(declaration(tool)) : 0);
  const servers = [...Map.groupBy(thread.mcp.tools, ({ server }) => server)].flatMap(([name, tools]): ContextPart[] =>
    name === undefined ? [] : [{ kind: "mcpServer", name, tokens: sum(tools.map(tokensOf)) }],
  );
  return [
    { kind: "tools", tokens: sum(offered.map(toolTokens)) - sum(servers.map(({ tokens }) => tokens)) },
    ...servers,
  ];
}

function kindOfText(text: string): Kind | undefined {
  if (text.startsWith(AGENTS_MD.opening)) return "earlierInstructionFiles";
  if (text.startsWith("<skills_instructions>") || text.startsWith("<skill>")) return "skills";
  if (text.startsWith("<memories>")) return "memories";
  if (text.startsWith("<user_shell_command>") || text.startsWith("<command_ended>")) return "toolOutputs";
  return undefined;
}

function partsOfItem(item: HistoryItem, summary: string | undefined): ContextPart[] {
  const whole = (kind: Kind) => [{ kind, tokens: itemTokens(item) }];
  if (item.type === "reasoning") return whole("reasoning");
  if (item.type === "compaction") return whole("summary");
  if (item.type === "agent_message") return whole("replies");
  if (isToolOutput(item) || item.type === "tool_search_output") return whole("toolOutputs");
  if (item.type !== "message") return whole("toolCalls");
  if (summary && textOf(item.content) === summary) return whole("summary");
  if (item.role === "assistant") return whole("replies");
  const { content } = item;
  if (isFromPerson(item)) return whole("userMessages");
  return content
    .map((part) => textOf([part]))
    .map((text) => ({ kind: kindOfText(text) ?? "instructions", tokens: estimateTokens(text) }));
}

function addUpByKind(parts: ContextPart[]): ContextPart[] {
  return [...Map.groupBy(parts, ({ kind }) => kind)].map(([kind, ofKind]) => {
    return { kind, tokens: sum(ofKind.map(({ tokens }) => tokens)) };
  });
}

export function contextUsage(thread: Thread): ContextUsage {
  const { log, settings } = thread;
  const { history: recorded, measured, summary } = log.conversation;
  const history = [...recorded, ...contextUpdates(recorded, settings, log.secrets)];
  const ofHistory = history.flatMap((item) => partsOfItem(item, summary));
  // The last copy of the instruction files is the present one, and is counted file by file.
  const presentCopy = ofHistory.findLast(({ kind }) => kind === "earlierInstructionFiles");
  const files = [...settings.projectInstructions.load(settings.guard.sandbox).textOfFile];
  const parts = [
    ...addUpByKind([
      { kind: "instructions", tokens: estimateTokens(settings.instructions) },
      ...ofHistory.filter((part) => part !== presentCopy),
    ]),
    ...files.map(([name, text]): ContextPart => ({ kind: "instructionFile", name, tokens: estimateTokens(text) })),
    ...toolParts(thread),
  ];
  const estimated = sum(parts.map(({ tokens }) => tokens));
  const isMeasured = measured.tokens > 0;
  const usedTokens = isMeasured ? measured.tokens + sum(history.slice(measured.items).map(itemTokens)) : estimated;
  return {
    contextWindow: thread.info().contextWindow,
    usedTokens,
    isMeasured,
    parts: parts.map((part) => ({ ...part, tokens: Math.round((part.tokens * usedTokens) / estimated) })),
  };
}
