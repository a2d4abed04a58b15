// The points in a thread's life at which hooks run, and what their answers change. Without a hook for an event, nothing
// more is loaded.
import type { HookAnswer } from "../../extensions/hooks/answer.ts";
import { newMessage, textPart } from "../../model/history.ts";
import type { Approval } from "../../protocol/agent.ts";
import type { HookEvent } from "../../protocol/extensions.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { Declined, type Tool, type ToolContext, type ToolResult } from "../../tools/tool.ts";
import type { Turn } from "../turn/turn.ts";
import type { Firing, HookRunner } from "./runner.ts";
import type { HookedCall } from "./tool-calls.ts";

export class ThreadHooks {
  /** Set in a sub-agent's thread, whose start and stop are then SubagentStart and SubagentStop. */
  subagent: { agent_id: string; agent_type: string; session_id: string } | undefined;
  /** The tool calls that are running, by item, and the commands that have outlasted theirs, by session. */
  readonly calls = new Map<string | number, HookedCall>();
  private runner: Promise<HookRunner> | undefined;
  private latest: Turn | undefined;
  private sentBack: Turn | undefined;
  /** How the session begins, until it has. */
  private source: "startup" | "resume" | undefined;

  constructor(log: ThreadLog) {
    this.source = log.conversation.history.length > 0 ? "resume" : "startup";
  }

  /** The answers of the event's hooks, merged. It rejects only if the turn is to end. */
  async fire(turn: Turn, event: HookEvent, firing: Firing = {}): Promise<HookAnswer> {
    if (!turn.setup.extensions.hooks.some(({ eventName }) => eventName === event)) return {};
    const input = { ...this.subagent, ...firing.input };
    return (await this.load(turn)).fire(turn, event, { ...firing, input });
  }

  /** Only the first turn since the thread was loaded starts a session. */
  async begin(turn: Turn): Promise<void> {
    const { source, subagent } = this;
    this.latest = turn;
    if (source && subagent) await this.fire(turn, "SubagentStart", { subjects: [subagent.agent_type] });
    else if (source) await this.fire(turn, "SessionStart", { subjects: [source], input: { source } });
    this.source = undefined;
  }

  /** Why the model must not see this message, if it must not. */
  async vet(turn: Turn, prompt: string): Promise<string | undefined> {
    if (this.subagent) return undefined;
    const { block } = await this.fire(turn, "UserPromptSubmit", { input: { prompt } });
    return block && `A hook blocked your message: ${block}`;
  }

  /** True if a hook has given the model more to do. */
  async sendBack(turn: Turn): Promise<boolean> {
    const input = { stop_hook_active: this.sentBack === turn, last_assistant_message: turn.lastReply };
    const subjects = this.subagent && [this.subagent.agent_type];
    const { block } = await this.fire(turn, subjects ? "SubagentStop" : "Stop", { input, subjects });
    if (!block) return false;
    this.sentBack = turn;
    turn.report({ type: "warning", message: `A hook sent the model back to work: ${block}` });
    turn.bench.log.remember(newMessage("user", [textPart(`<hook_prompt>\n${block}\n</hook_prompt>`)]));
    return true;
  }

  async runTool(turn: Turn, tool: Tool, input: unknown, context: ToolContext): Promise<ToolResult> {
    if (turn.setup.extensions.hooks.length === 0) return tool.run(input, context);
    return (await import("./tool-calls.ts")).runWithHooks(turn, tool, input, context);
  }

  /** True if a hook grants the approval that this call needs. */
  async permit(turn: Turn, approval: Approval): Promise<boolean> {
    const call = this.calls.get(approval.itemId);
    if (!call) return false;
    const input = { tool_name: call.input.tool_name, tool_input: call.input.tool_input };
    const { block, allows } = await this.fire(turn, "PermissionRequest", { ...call, input });
    if (block) throw new Declined(`A hook refused this: ${block}`);
    // The hook has seen the script, and not the program that would run it.
    const isOtherShell = approval.type === "command" && approval.argv[0] !== turn.bench.shells.defaultShell.path;
    return allows === true && !isOtherShell;
  }

  async compaction(turn: Turn, event: "PreCompact" | "PostCompact", trigger: "manual" | "auto"): Promise<void> {
    await this.fire(turn, event, { subjects: [trigger], input: { trigger } });
    if (event === "PreCompact" || this.subagent) return;
    await this.fire(turn, "SessionStart", { subjects: ["compact"], input: { source: "compact" } });
    turn.bench.log.remember(...turn.bench.inbox.takeItems());
  }

  /** Never rejects. */
  async end(turn: Turn, status: "completed" | "interrupted" | "failed"): Promise<void> {
    if (this.latest !== turn || this.subagent) return;
    if (status === "interrupted") await this.fire(turn, "Interrupt");
    if (status === "completed" && turn.setup.config.settings.notify.length > 0) (await this.load(turn)).notify(turn);
  }

  async close(): Promise<void> {
    const firing = { subjects: ["other"], input: { reason: "other" } };
    if (this.latest && !this.subagent) await this.fire(this.latest, "SessionEnd", firing);
    await (await this.runner)?.close();
  }

  private load({ bench, setup }: Turn): Promise<HookRunner> {
    this.runner ??= import("./runner.ts").then(({ HookRunner }) => new HookRunner(bench.host, setup.config));
    return this.runner;
  }
}
