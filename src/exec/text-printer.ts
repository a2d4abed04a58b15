// Plain `exec`: progress on stderr, and only the answer on stdout. No text from elsewhere can drive the terminal.
import { relative } from "node:path";
import { VERSION } from "../host/identity.ts";
import { isInside } from "../host/paths.ts";
import { plural } from "../host/plural.ts";
import { printable } from "../host/printable.ts";
import { describeChanged } from "../host/rewind-wording.ts";
import { describeCacheShare, describeCost } from "../host/usage-wording.ts";
import type { AgentEvent } from "../protocol/events.ts";
import type { CommandItem, FileChange, FileChangeItem, ThreadItem, TokenUsage } from "../protocol/items.ts";
import type { ThreadInfo } from "../protocol/threads.ts";
import type { Print, Printer } from "./run.ts";
import { isTerminal, STDERR, STDOUT } from "./stdio.ts";

const STYLES = { plain: 0, bold: 1, dim: 2, red: 31, green: 32, yellow: 33, magenta: 35, cyan: 36 };
type Style = keyof typeof STYLES;

const OUTPUT_LINES = 20;
const DIFF_LINES = 200;
const CHANGED_FILES = 20;
const MARKS = { pending: "[ ]", in_progress: "[>]", completed: "[x]" };

function excerpt(text: string, maxLines: number): string[] {
  const lines = text ? text.replaceAll("\r\n", "\n").split("\n") : [];
  if (lines.at(-1) === "") lines.pop();
  if (lines.length <= maxLines) return lines;
  return [...lines.slice(0, maxLines / 2), `… ${lines.length - maxLines} more lines`, ...lines.slice(-maxLines / 2)];
}

/** A command's output without colours, and with each redrawing of a progress bar as a line. */
function plainOutput({ aggregatedOutput }: CommandItem): string {
  return Bun.stripANSI(aggregatedOutput).replace(/\r+\n?/g, "\n");
}

function diffOf({ kind, diff }: FileChange): string {
  return kind.type === "update" ? diff : diff.replace(/(?<=^|\n)(?=.)/gs, kind.type === "add" ? "+" : "-");
}

export class TextPrinter implements Printer {
  private cwd = "";
  private showReasoning: ThreadInfo["showReasoning"] = "summary";
  private usage: TokenUsage | undefined;
  private earlierUsage: TokenUsage | undefined;
  /** The item whose heading or text was printed last. */
  private latestId: string | undefined;
  private readonly streamed = new Set<string>();
  private midLine = false;

  constructor(
    private readonly print: Print,
    private readonly color: boolean,
  ) {}

  begin(thread: ThreadInfo): void {
    this.cwd = thread.cwd;
    this.earlierUsage = thread.usage?.total;
    this.showReasoning = thread.showReasoning;
    const profile = thread.permissionProfile.replace(/^:workspace$/, "workspace-write").replace(/^:/, "");
    const roots = thread.writableRoots.length > 0 ? ` [${thread.writableRoots.join(", ")}]` : "";
    this.line(`codEx v${VERSION}`, "bold");
    this.line(`workdir: ${thread.cwd}`, "dim");
    this.line(`model: ${[thread.model, thread.reasoningEffort].join(" ").trim()}`, "dim");
    this.line(`provider: ${thread.modelProvider}`, "dim");
    this.line(`sandbox: ${profile}${roots}, network ${thread.networkAccess ? "on" : "off"}`, "dim");
    this.line(`session id: ${thread.id}`, "dim");
    for (const message of thread.warnings) this.line(`warning: ${message}`, "yellow");
  }

  event(event: AgentEvent): void {
    switch (event.type) {
      case "item/started":
        if (event.item.type === "commandExecution") this.command(event.item);
        if (event.item.type === "mcpToolCall") this.heading(`mcp ${event.item.server}.${event.item.tool}`);
        if (event.item.type === "contextCompaction") this.heading("compacting the conversation", event.item.id);
        break;
      case "item/delta":
        if (event.of !== "message") break;
        if (this.latestId !== event.itemId) this.heading("codex", event.itemId);
        this.streamed.add(event.itemId);
        this.text(event.delta);
        break;
      case "item/completed":
        this.completed(event.item);
        break;
      case "turn/plan/updated":
        this.heading("plan");
        if (event.explanation) this.line(event.explanation, "dim");
        for (const { step, status } of event.plan) this.line(`${MARKS[status]} ${step}`);
        break;
      case "snapshot/progress":
        if (this.latestId !== event.type) this.heading(`taking a snapshot of ${event.total} files`, event.type);
        break;
      case "usage/updated":
        this.usage = event.usage.total;
        break;
      case "warning":
        this.line(`warning: ${event.message}`, "yellow");
        break;
      case "approval/reviewed":
        this.line(`automatic review: ${event.approved ? "approved" : "refused"}. ${event.rationale}`, "yellow");
        break;
      case "retrying":
        this.line(event.message, "yellow");
        break;
      case "turn/completed":
        if (this.midLine) this.text("\n");
        if (event.status === "interrupted") this.line("interrupted", "yellow");
        if (event.changed) this.line(`\n${describeChanged(event.changed)}`, "bold");
        this.printUsage();
        if (event.error) this.line(`error: ${event.error.message}`, "red");
        break;
    }
  }

  answer(text: string): void {
    if (!isTerminal(STDOUT)) this.print(STDOUT, `${text}\n`);
    // When both streams are the terminal, the answer is already on it.
    else if (!isTerminal(STDERR)) this.print(STDOUT, `${printable(text)}\n`);
  }

  /** A resumed thread's earlier runs are not counted. */
  private printUsage(): void {
    const { usage, earlierUsage } = this;
    const tokens = (usage?.totalTokens ?? 0) - (earlierUsage?.totalTokens ?? 0);
    if (tokens <= 0) return;
    const cached = describeCacheShare(usage, earlierUsage);
    const cost = describeCost(usage, earlierUsage);
    this.line(`\ntokens used: ${tokens}${cached ? ` (input ${cached})` : ""}`, "dim");
    if (cost) this.line(`estimated cost: ${cost}`, "dim");
  }

  private completed(item: ThreadItem): void {
    switch (item.type) {
      case "userMessage":
        this.heading("user");
        for (const input of item.content) {
          const text = input.type === "text" ? input.text : `[image${"path" in input ? ` ${input.path}` : ""}]`;
          for (const line of excerpt(text, OUTPUT_LINES)) this.line(line);
        }
        break;
      case "agentMessage":
        if (this.streamed.delete(item.id)) break;
        this.heading("codex");
        this.line(item.text);
        break;
      case "reasoning": {
        const parts = { none: [], summary: item.summary, raw: [...item.summary, ...item.content] }[this.showReasoning];
        if (parts.length > 0) this.heading("thinking");
        for (const part of parts) this.line(part, "dim");
        break;
      }
      case "commandExecution":
        if (this.latestId !== item.id) this.command(item);
        for (const line of excerpt(plainOutput(item), OUTPUT_LINES)) this.line(`  ${line}`, "dim");
        if (item.exitCode === null) this.line(item.status, "red");
        else this.line(`exited ${item.exitCode} in ${item.durationMs} ms`, item.exitCode === 0 ? "green" : "red");
        this.changedFiles(item.changes);
        break;
      case "fileChange":
        this.patch(item);
        break;
      case "subAgentActivity":
        this.heading(`sub-agent ${item.agentPath} ${item.kind}`);
        break;
      case "mcpToolCall":
        this.line(item.error?.message ?? `${item.tool} ${item.status}`, item.status === "completed" ? "green" : "red");
        this.changedFiles(item.changes);
        break;
      case "imageView":
        this.heading(`viewed ${this.shortPath(item.path)}`);
        break;
      case "imageGeneration":
        if (item.status === "failed") this.line("image generation failed", "red");
        else this.heading(`generated ${item.savedPath ?? "an image"}`);
        break;
      case "webSearch":
        this.heading(`searched the web: ${item.query}`);
        break;
      case "contextCompaction":
        this.line("context compacted", "dim");
        break;
    }
  }

  private command({ id, argv, cwd }: CommandItem): void {
    this.heading(cwd === this.cwd ? "exec" : `exec in ${this.shortPath(cwd)}`, id);
    this.line(`$ ${argv.at(-1)}`, "bold");
  }

  private patch({ changes, status }: FileChangeItem): void {
    this.heading(status === "completed" ? "patch" : `patch ${status}`);
    for (const change of changes) {
      this.changedFile(change);
      if (status !== "completed") continue;
      for (const line of excerpt(diffOf(change), DIFF_LINES)) {
        this.line(line, line.startsWith("+") ? "green" : line.startsWith("-") ? "red" : "dim");
      }
    }
  }

  private changedFiles(changes: FileChange[] = []): void {
    for (const change of changes.slice(0, CHANGED_FILES)) this.changedFile(change);
    if (changes.length > CHANGED_FILES) this.line(`… ${plural(changes.length - CHANGED_FILES, "more file")}`, "bold");
  }

  private changedFile({ path, kind }: FileChange): void {
    const target = kind.type === "update" && kind.move_path ? ` -> ${this.shortPath(kind.move_path)}` : "";
    this.line(`${kind.type} ${this.shortPath(path)}${target}`.replaceAll("\n", "\\n"), "bold");
  }

  private shortPath(path: string): string {
    return isInside(path, this.cwd) ? relative(this.cwd, path) : path;
  }

  private heading(title: string, id?: string): void {
    this.line(`\n${title}`, "magenta");
    this.latestId = id;
  }

  private line(text: string, style: Style = "plain"): void {
    if (this.midLine) this.text("\n");
    const shown = printable(text);
    this.print(STDERR, this.color && style !== "plain" ? `\x1b[${STYLES[style]}m${shown}\x1b[0m\n` : `${shown}\n`);
  }

  private text(text: string): void {
    if (text) this.midLine = !text.endsWith("\n");
    this.print(STDERR, printable(text));
  }
}
