// Carries out the action that a tool declares. Each is judged, approved if need be, shown in the transcript from start
// to end, and made known to rewind. Nothing leaves the sandbox but by a rule or a person's answer.
import type { Config } from "../../config/config.ts";
import { messageOf } from "../../host/errors.ts";
import { applyPlan } from "../../patch/apply.ts";
import { planPatch } from "../../patch/plan.ts";
import type { CommandItem, FileChangeItem, McpResult, McpToolCallItem, ThreadItem } from "../../protocol/items.ts";
import type { Approval } from "../../protocol/questions.ts";
import type { ActivityLog } from "../../rewind/capture/activity.ts";
import { SandboxUnavailable } from "../../sandbox/errors.ts";
import {
  type Guard,
  judgeCommand,
  judgeMcpCall,
  judgeTyping,
  judgeUnsandboxed,
  judgeWrites,
  type Verdict,
} from "../../sandbox/judge.ts";
import { accessTo } from "../../sandbox/policy.ts";
import { CONTROL_C } from "../../shell/session.ts";
import type { Session, Shells } from "../../shell/terminals.ts";
import type {
  Action,
  CommandAction,
  McpAction,
  PatchAction,
  ReadAction,
  SessionAction,
  ToolResult,
} from "../../tools/outcome.ts";
import { BYTES_PER_TOKEN, truncateMiddle } from "../../tools/truncate.ts";
import type { Approvals, AskHooks } from "./approvals.ts";
import { endedCommand, startedCommand } from "./command-item.ts";
import { Declined } from "./declined.ts";
import type { Turn } from "./turn.ts";

/** The most of an MCP result that the transcript keeps. */
const KEPT_TOKENS = 250_000;

/** The tool call that has declared the action. */
interface Call {
  itemId: string;
  signal: AbortSignal;
  /** Whatever may write to the workspace is logged here, so that rewind can tell the turn's work from the person's. */
  activity: ActivityLog | undefined;
  askHooks: AskHooks;
}

const statusAfter = (error: unknown) => (error instanceof Declined ? "declined" : "failed");

function kept({ content, structuredContent }: McpResult): McpResult {
  const json = JSON.stringify({ content, structuredContent });
  if (json.length <= KEPT_TOKENS * BYTES_PER_TOKEN) return { content, structuredContent };
  return { content: [{ type: "text", text: truncateMiddle(json, KEPT_TOKENS) }] };
}

export class Actions {
  constructor(
    private readonly turn: Turn,
    private readonly config: Config,
    private readonly guard: () => Guard,
    private readonly shells: Shells,
    private readonly approvals: Approvals,
  ) {}

  perform(action: Action, call: Call): Promise<ToolResult> {
    switch (action.does) {
      case "runCommand":
        return this.runCommand(action, call);
      case "useSession":
        return this.useSession(action, call);
      case "applyPatch":
        return this.applyPatch(action, call);
      case "readFile":
        return this.readFile(action);
      case "callServer":
        return this.callServer(action, call);
    }
  }

  /** Resolves, to whether the action stays in the sandbox, only if it may go ahead. */
  private async obey(
    verdict: Verdict,
    call: Call,
    question: (asking: Verdict & { kind: "ask" }) => Approval,
  ): Promise<boolean> {
    if (verdict.kind === "refuse") throw new Declined(verdict.reason);
    if (verdict.kind === "ask") await this.approvals.approve(question(verdict), call.signal, call.askHooks);
    return verdict.sandboxed;
  }

  /** Returns the function that completes the item. */
  private start<Item extends ThreadItem>(item: Item): (end: Partial<Item>) => void {
    this.turn.report({ type: "item/started", item });
    return (end) => this.turn.report({ type: "item/completed", item: { ...item, ...end } });
  }

  private async runCommand(action: CommandAction, call: Call): Promise<ToolResult> {
    using lifeOfCall = new DisposableStack();
    const item = startedCommand(call.itemId, this.shells.argvOf(action.command), action.command.cwd);
    const complete = this.start(item);
    const session = await this.launch(action, item, call, lifeOfCall).catch((error: unknown) => {
      complete({ status: statusAfter(error), aggregatedOutput: messageOf(error) });
      throw error;
    });
    void endedCommand(session).then(complete);
    const result = await action.finish(session);
    // Nobody has learnt this session's ID, so nobody could stop it later.
    if (call.signal.aborted) await session.kill();
    call.signal.throwIfAborted();
    return result;
  }

  private async launch(
    action: CommandAction,
    { argv, cwd }: CommandItem,
    call: Call,
    lifeOfCall: DisposableStack,
  ): Promise<Session> {
    const { turn, shells } = this;
    const { command, escalate, justification, prefixRule } = action;
    const { itemId, activity } = call;
    const guard = this.guard();
    const start = async (verdict: Verdict) => {
      const isSandboxed = await this.obey(verdict, call, ({ sandboxed, reason, prefix }) => {
        return { type: "command", itemId, argv, cwd, sandboxed, reason, prefix };
      });
      call.signal.throwIfAborted();
      lifeOfCall.use(activity?.running());
      const lifeOfCommand = activity?.span();
      const onOutput = (delta: string) => turn.report({ type: "item/delta", itemId, of: "output", delta });
      const starting = shells.start({ ...command, sandbox: isSandboxed ? guard.sandbox : undefined }, onOutput);
      const ended = () => lifeOfCommand?.[Symbol.dispose]();
      starting.then((session) => session.exited.then(ended)).catch(ended);
      return starting;
    };
    const shell = { flavour: shells.shellFor(command).flavour, usesDefaultShell: argv[0] === shells.defaultShell.path };
    const request = { script: command.script, cwd, escalate, justification, prefixRule, ...shell };
    try {
      return await start(await judgeCommand({ ...request, path: () => shells.commandPath(command) }, guard));
    } catch (error) {
      if (!(error instanceof SandboxUnavailable)) throw error;
      turn.warn(error.message);
      return start(judgeUnsandboxed(error.message, guard));
    }
  }

  /** What is typed into a shell is a command too, so it must not slip out of the sandbox through an earlier one. */
  private async useSession({ session, chars, finish }: SessionAction, call: Call): Promise<ToolResult> {
    const { script, sandbox, cwd, tty } = session.request;
    const guard = this.guard();
    if (tty && chars && chars !== CONTROL_C && (this.config.features.write_stdin_approval || guard.isPlanning)) {
      const argv = ["write_stdin", "--session-id", String(session.id), chars];
      await this.obey(judgeTyping(script, sandbox, guard), call, ({ reason }) => {
        return { type: "command", itemId: call.itemId, argv, cwd, sandboxed: false, reason };
      });
    }
    using _ = call.activity?.running();
    if (chars) session.write(chars);
    return await finish();
  }

  /** What the person approves is the plan that is applied. */
  private async applyPatch({ patch, cwd, finish }: PatchAction, call: Call): Promise<ToolResult> {
    const { itemId, activity } = call;
    const guard = this.guard();
    const plan = planPatch(patch, cwd, (path) => accessTo(guard.sandbox, path) !== "deny");
    const { changes, writes } = plan;
    const complete = this.start<FileChangeItem>({ type: "fileChange", id: itemId, changes, status: "inProgress" });
    try {
      await this.obey(judgeWrites(writes, guard), call, ({ reason }) => ({
        type: "fileChange",
        itemId,
        reason,
        changes,
        writes,
      }));
      const report = activity ? activity.patch(writes, () => applyPlan(plan)) : applyPlan(plan);
      complete({ status: "completed" });
      return finish(report);
    } catch (error) {
      complete({ status: statusAfter(error) });
      throw error;
    }
  }

  private async readFile({ path, finish }: ReadAction): Promise<ToolResult> {
    if (accessTo(this.guard().sandbox, path) === "deny") throw new Declined(`The sandbox forbids reading ${path}.`);
    return finish();
  }

  private async callServer({ call: mcpCall, mayWrite, approval, send }: McpAction, call: Call): Promise<ToolResult> {
    const { itemId } = call;
    const open = { status: "inProgress", result: null, error: null, durationMs: null } as const;
    const complete = this.start<McpToolCallItem>({ type: "mcpToolCall", id: itemId, ...mcpCall, ...open });
    const startedAt = performance.now();
    const durationMs = () => Math.round(performance.now() - startedAt);
    try {
      if (approval) {
        const verdict = judgeMcpCall(mcpCall.server, mcpCall.tool, this.guard());
        await this.obey(verdict, call, ({ reason }) => ({
          type: "mcpToolCall",
          itemId,
          reason,
          ...mcpCall,
          ...approval,
        }));
      }
      using _ = mayWrite ? call.activity?.running() : undefined;
      const { shown, ...result } = await send();
      complete({ status: shown.isError ? "failed" : "completed", result: kept(shown), durationMs: durationMs() });
      return result;
    } catch (error) {
      const message = call.signal.aborted ? "Interrupted." : messageOf(error);
      complete({ status: "failed", error: { message }, durationMs: durationMs() });
      throw error;
    }
  }
}
