// `exec --json`: one event per line on stdout, in the shapes that Codex's SDK reads.
import { shellJoin } from "../host/quote.ts";
import type { AgentEvent } from "../protocol/events.ts";
import type { FileChange, ItemStatus, ThreadItem, TokenUsage } from "../protocol/items.ts";
import type { ThreadInfo } from "../protocol/threads.ts";
import type { Print, Printer } from "./run.ts";
import { STDOUT } from "./stdio.ts";

const jsonStatus = (status: ItemStatus): string => (status === "inProgress" ? "in_progress" : status);

const jsonChange = ({ path, kind }: FileChange): object => ({ path, kind: kind.type });

function jsonItem(item: ThreadItem): object | undefined {
  switch (item.type) {
    case "agentMessage":
      return { type: "agent_message", text: item.text };
    case "reasoning":
      return item.summary.length > 0 ? { type: "reasoning", text: item.summary.join("\n") } : undefined;
    case "commandExecution":
      return {
        type: "command_execution",
        command: shellJoin(item.argv),
        aggregated_output: item.aggregatedOutput,
        exit_code: item.exitCode,
        status: jsonStatus(item.status),
        changes: item.changes?.map(jsonChange),
      };
    case "fileChange":
      return {
        type: "file_change",
        changes: item.changes.map(jsonChange),
        status: item.status === "declined" ? "failed" : jsonStatus(item.status),
      };
    case "mcpToolCall":
      return {
        type: "mcp_tool_call",
        server: item.server,
        tool: item.tool,
        arguments: item.arguments,
        result: item.result && {
          content: item.result.content,
          structured_content: item.result.structuredContent ?? null,
        },
        error: item.error,
        status: jsonStatus(item.status),
        changes: item.changes?.map(jsonChange),
      };
    case "webSearch":
      return { type: "web_search", query: item.query };
    default:
      return undefined;
  }
}

function jsonUsage(usage: TokenUsage | undefined): object {
  return {
    input_tokens: usage?.inputTokens ?? 0,
    cached_input_tokens: usage?.cachedInputTokens ?? 0,
    cache_write_input_tokens: usage?.cacheWriteInputTokens ?? 0,
    output_tokens: usage?.outputTokens ?? 0,
    reasoning_output_tokens: usage?.reasoningOutputTokens ?? 0,
  };
}

export class JsonPrinter implements Printer {
  private readonly ids = new Map<unknown, string>();
  private usage: TokenUsage | undefined;
  private plan: object | undefined;

  constructor(private readonly print: Print) {}

  begin(thread: ThreadInfo): void {
    this.usage = thread.usage?.total;
    this.line({ type: "thread.started", thread_id: thread.id });
    for (const message of thread.warnings) this.warning(message);
  }

  event(event: AgentEvent): void {
    switch (event.type) {
      case "turn/started":
        this.line({ type: "turn.started" });
        break;
      case "item/started":
        if (event.item.type === "agentMessage" || event.item.type === "reasoning") break;
        this.item("item.started", event.item.id, jsonItem(event.item));
        break;
      case "item/completed":
        this.item("item.completed", event.item.id, jsonItem(event.item));
        break;
      case "turn/plan/updated": {
        const type = this.plan ? "item.updated" : "item.started";
        const items = event.plan.map(({ step, status }) => ({ text: step, completed: status === "completed" }));
        this.plan = { type: "todo_list", items };
        this.item(type, "plan", this.plan);
        break;
      }
      case "usage/updated":
        this.usage = event.usage.total;
        break;
      case "warning":
        this.warning(event.message);
        break;
      case "retrying":
        this.line({ type: "error", message: event.message });
        break;
      case "turn/completed":
        this.item("item.completed", "plan", this.plan);
        if (event.status === "completed") this.line({ type: "turn.completed", usage: jsonUsage(this.usage) });
        // An interrupted turn has no last event: the SDK would throw that in place of its caller's AbortError.
        if (!event.error) break;
        this.line({ type: "error", message: event.error.message });
        this.line({ type: "turn.failed", error: { message: event.error.message } });
        break;
    }
  }

  private warning(message: string): void {
    this.item("item.completed", Symbol(), { type: "error", message });
  }

  private item(type: string, key: unknown, fields: object | undefined): void {
    if (!fields) return;
    const id = this.ids.getOrInsert(key, `item_${this.ids.size}`);
    this.line({ type, item: { id, ...fields } });
  }

  private line(event: object): void {
    // Some readers end a line at Unicode's separators too.
    this.print(STDOUT, `${JSON.stringify(event).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029")}\n`);
  }
}
