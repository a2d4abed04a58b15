// The points in a turn at which hooks run, and what their answers change.
import type { HookAnswer } from "../../extensions/hooks/answer.ts";
import { UserError } from "../../host/errors.ts";
import { newMessage } from "../../model/history.ts";
import { flatName } from "../../model/wires/plain-tools.ts";
import type { HookEvent } from "../../protocol/extensions.ts";
import type { Approval } from "../../protocol/questions.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import type { ToolResult } from "../../tools/outcome.ts";
import type { CallContext, HookView, Tool } from "../../tools/tool.ts";
import type { Inbox } from "../thread/inbox.ts";
import type { AskHooks } from "../turn/approvals.ts";
import { Declined } from "../turn/declined.ts";
import type { Ending } from "../turn/turn.ts";
import type { Firing, HookRunner, HookScope } from "./runner.ts";

/** A tool call as hooks are told of it. */
interface HookedCall {
  subjects: string[];
  input: { tool_name: string | undefined; tool_input: unknown; tool_use_id: string };
}

/** What a thread's hooks remember from turn to turn. */
export interface HookSession {
  /** This is set in a sub-agent's thread, whose start and stop are then SubagentStart and SubagentStop. */
  subagent: { agent_id: string; agent_type: string; session_id: string } | undefined;
  /** How the session begins. It is undefined once the session has begun. */
  source: "startup" | "resume" | undefined;
  /** The calls whose commands have outlasted them, by session id. */
  commands: Map<number, HookedCall>;
  runSessionEndHooks?(): Promise<unknown>;
}

function viewOf(tool: Tool, input: unknown): HookView | undefined {
  return tool.hookView
    ? tool.hookView(input)
    : { names: [tool.name, flatName(tool)], input, rewrite: (updated) => updated };
}

function callOf({ names, input }: HookView, itemId: string): HookedCall {
  return { subjects: names, input: { tool_name: names[0], tool_input: input, tool_use_id: itemId } };
}

export class TurnHooks {
  private hasStarted = false;
  private hasSentBack = false;

  constructor(
    private readonly scope: HookScope,
    private readonly session: HookSession,
    private readonly log: ThreadLog,
    private readonly inbox: Inbox,
    private readonly loadRunner: () => Promise<HookRunner>,
  ) {}

  /** Only the first turn since the thread was loaded starts a session. */
  async runStartHooks(): Promise<void> {
    const { session } = this;
    const { source, subagent } = session;
    this.hasStarted = true;
    if (!subagent)
      session.runSessionEndHooks = () => this.fire("SessionEnd", { subjects: ["other"], input: { reason: "other" } });
    if (source && subagent) await this.fire("SubagentStart", { subjects: [subagent.agent_type] });
    else if (source) await this.fire("SessionStart", { subjects: [source], input: { source } });
    session.source = undefined;
  }

  /** Resolves to why the model must not see this message, if it must not. */
  async runPromptHooks(prompt: string): Promise<string | undefined> {
    const { block } = await this.fire("UserPromptSubmit", { input: { prompt } });
    return block && `A hook blocked your message: ${block}`;
  }

  /** Resolves to true if a hook has given the model more to do. */
  async runStopHooks(): Promise<boolean> {
    const { turn } = this.scope;
    const input = { stop_hook_active: this.hasSentBack, last_assistant_message: turn.lastReply };
    const subjects = this.session.subagent && [this.session.subagent.agent_type];
    const { block } = await this.fire(subjects ? "SubagentStop" : "Stop", { input, subjects });
    if (!block) return false;
    this.hasSentBack = true;
    turn.warn(`A hook sent the model back to work: ${block}`);
    this.log.remember(newMessage("user", `<hook_prompt>\n${block}\n</hook_prompt>`));
    return true;
  }

  async runCompactHooks(event: "PreCompact" | "PostCompact", trigger: "manual" | "auto"): Promise<void> {
    await this.fire(event, { subjects: [trigger], input: { trigger } });
    if (event === "PreCompact" || this.session.subagent) return;
    await this.fire("SessionStart", { subjects: ["compact"], input: { source: "compact" } });
    this.log.remember(...this.inbox.takeItems());
  }

  /** This never rejects. */
  async runEndHooks(status: Ending["status"]): Promise<void> {
    if (!this.hasStarted || this.session.subagent) return;
    if (status === "interrupted") await this.fire("Interrupt");
    const notifies = status === "completed" && this.scope.settings.config.settings.notify.length > 0;
    if (notifies) (await this.loadRunner()).notify(this.scope);
  }

  /** Puts `run` between the call's PreToolUse and PostToolUse hooks. */
  async aroundCall(
    tool: Tool,
    given: unknown,
    { itemId, signal }: CallContext,
    run: (input: unknown, askHooks: AskHooks) => Promise<ToolResult>,
  ): Promise<ToolResult> {
    const view = this.scope.settings.extensions.hooks.length > 0 && viewOf(tool, given);
    if (!view) return run(given, async () => false);
    const { block, updatedInput } = await this.fire("PreToolUse", { ...callOf(view, itemId), signal });
    if (block) this.decline(`A hook blocked this call: ${block}`);
    const input = updatedInput !== undefined && view.rewrite ? view.rewrite(updatedInput) : given;
    const call = callOf(viewOf(tool, input) ?? view, itemId);
    const result = await run(input, (approval) => this.runPermissionHooks(call, approval, signal));
    await this.runPostToolHooks(call, result, signal);
    return result;
  }

  /** The person is told too, since a call that never ran leaves nothing else to see. */
  private decline(message: string): never {
    this.scope.turn.warn(message);
    throw new Declined(message);
  }

  private async runPermissionHooks(call: HookedCall, approval: Approval, signal: AbortSignal): Promise<boolean> {
    const input = { ...call.input, tool_use_id: undefined };
    const { block, allows } = await this.fire("PermissionRequest", { ...call, input, signal });
    if (block) this.decline(`A hook refused this: ${block}`);
    // The hook has seen the script, and not the program that would run it.
    const isOtherShell = approval.type === "command" && approval.argv[0] !== this.scope.settings.shell.path;
    return allows === true && !isOtherShell;
  }

  /** Hooks hear of a command once, as the call that began it, from the call that sees it end. */
  private async runPostToolHooks(
    own: HookedCall,
    { forHooks, value, output }: ToolResult,
    signal: AbortSignal,
  ): Promise<void> {
    const { commands } = this.session;
    const { response = value ?? output, sessionId, isRunning } = forHooks ?? {};
    const call = sessionId === undefined ? own : commands.getOrInsert(sessionId, own);
    if (isRunning) return;
    if (sessionId !== undefined) commands.delete(sessionId);
    const { block } = await this.fire("PostToolUse", {
      ...call,
      input: { ...call.input, tool_response: response },
      signal,
    });
    if (block) throw new UserError(`The call ran, and a hook answered: ${block}`);
  }

  /** Resolves to the merged answers of the event's hooks. It rejects only if the turn is to end. */
  private async fire(event: HookEvent, firing: Firing = {}): Promise<HookAnswer> {
    if (!this.scope.settings.extensions.hooks.some(({ eventName }) => eventName === event)) return {};
    const input = { ...this.session.subagent, ...firing.input };
    return (await this.loadRunner()).fire(this.scope, event, { ...firing, input });
  }
}
