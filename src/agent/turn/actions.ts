// Carries out the action that a tool declares. Each is judged, approved if need be, shown in the transcript from start
// to end, and made known to rewind. Nothing leaves the sandbox but by a rule or a person's answer.
import type { Config } from "../../config/config.ts";
import { messageOf } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { applyPlan } from "../../patch/apply.ts";
import { planPatch } from "../../patch/plan.ts";
import type { CommandItem, FileChangeItem, McpResult, McpToolCallItem, ThreadItem } from "../../protocol/items.ts";
import type { Approval } from "../../protocol/questions.ts";
import type { StepTracker, Writer } from "../../rewind/turn/tracker.ts";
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
import { fileAccess, withoutWrites } from "../../sandbox/policy.ts";
import { plainlyReads } from "../../sandbox/rules/reading.ts";
import { CONTROL_C } from "../../shell/session.ts";
import type { CommandRequest, Session, Shells } from "../../shell/terminals.ts";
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
import { HostApprovals } from "./host-approvals.ts";
import { CommandGate, SandboxNotes } from "./sandbox-notes.ts";
import type { Turn } from "./turn.ts";
import { canWriteTo, commandWriter, outsideWriter } from "./writers.ts";

/** The most of an MCP result that the transcript keeps. */
const KEPT_TOKENS = 250_000;

/** The tool call that has declared the action. */
interface Call {
  itemId: string;
  signal: AbortSignal;
  askHooks: AskHooks;
  /** This is set for a script's call, whose result the model may never see. It sends text with the next request. */
  notify?(text: string): void;
}

/** `writer` is absent if the command cannot write where rewind looks. */
interface StartedCommand {
  session: Session;
  writer?: Writer;
}

const statusAfter = (error: unknown) => (error instanceof Declined ? "declined" : "failed");

function kept({ content, structuredContent }: McpResult): McpResult {
  const json = JSON.stringify({ content, structuredContent });
  if (json.length <= KEPT_TOKENS * BYTES_PER_TOKEN) return { content, structuredContent };
  return { content: [{ type: "text", text: truncateMiddle(json, KEPT_TOKENS) }] };
}

export class Actions {
  private readonly notes = new SandboxNotes();
  private readonly hosts: HostApprovals;

  constructor(
    private readonly host: Host,
    private readonly turn: Turn,
    private readonly config: Config,
    private readonly guard: () => Guard,
    private readonly shells: Shells,
    private readonly approvals: Approvals,
    /** Whatever may write goes through this, so that rewind can tell the turn's work from the person's. */
    private readonly tracker: StepTracker | undefined,
  ) {
    this.hosts = new HostApprovals(guard, approvals, turn.signal);
  }

  perform(action: Action, call: Call): Promise<ToolResult> {
    switch (action.does) {
      case "runCommand":
        return this.runCommand(action, call);
      case "useSession":
        return this.useSession(action, call);
      case "applyPatch":
        return this.applyPatch(action, call);
      case "readFiles":
        return this.readFiles(action);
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
    return (end) => {
      this.turn.report({ type: "item/completed", item: { ...item, ...end } });
      this.tracker?.reportDiff();
    };
  }

  /** Returns what an item gains if files changed under it. */
  private async changesUnder(itemId: string): Promise<Pick<CommandItem, "changes">> {
    const changes = await this.tracker?.changesOf(itemId);
    return changes ? { changes } : {};
  }

  private async runCommand(action: CommandAction, call: Call): Promise<ToolResult> {
    const command = { ...action.command, sessionId: this.shells.newSessionId() };
    const started = startedCommand(call.itemId, this.shells.argvOf(command), command.cwd);
    const item: CommandItem = { ...started, processId: String(command.sessionId) };
    const complete = this.start(item);
    const { session, writer } = await this.launch({ ...action, command }, item, call).catch((error: unknown) => {
      complete({ status: statusAfter(error), aggregatedOutput: messageOf(error) });
      throw error;
    });
    const completed = endedCommand(session).then(async (end) =>
      complete(writer ? { ...end, ...(await this.changesUnder(item.id)) } : end),
    );
    try {
      const result = await action.finish(session);
      // Nobody has learnt this session's ID, so nobody could stop it later.
      if (call.signal.aborted) await session.kill();
      call.signal.throwIfAborted();
      return this.withNotes(result, session, call);
    } finally {
      if (writer) await this.tracker?.end(writer);
      if (session.state !== "running") await completed;
    }
  }

  private withNotes(result: ToolResult, session: Session, { notify }: Call): ToolResult {
    const notes = this.notes.about(session);
    if (notes) notify?.(notes);
    return notes && typeof result.output === "string" ? { ...result, output: `${result.output}\n${notes}` } : result;
  }

  /** A command that only reads needs no snapshot. While the first is being taken, the sandbox holds it to that. */
  private async startCommand(command: CommandRequest, { itemId, signal }: Call): Promise<StartedCommand> {
    const { turn, shells, tracker } = this;
    const onOutput = (delta: string) => turn.report({ type: "item/delta", itemId, of: "output", delta });
    const { sandbox, script, tty } = command;
    if (!tracker || !canWriteTo(tracker.folders, sandbox)) return { session: await shells.start(command, onOutput) };
    if (!tty && ["posix", "git-bash"].includes(shells.shellFor(command).flavour) && plainlyReads(script)) {
      const mustHold = sandbox && !sandbox.unrestricted && tracker.isFirstSnapshotRunning();
      const reading = mustHold ? { ...command, sandbox: withoutWrites(sandbox, this.config) } : command;
      return { session: await shells.start(reading, onOutput) };
    }
    const writer = commandWriter(itemId, command);
    await tracker.begin(writer);
    try {
      signal.throwIfAborted();
      const launchedAt = Date.now();
      const session = await shells.start(command, onOutput);
      tracker.follow(session, writer, launchedAt);
      return { session, writer };
    } catch (error) {
      await tracker.end(writer);
      throw error;
    }
  }

  private async launch(action: CommandAction, item: CommandItem, call: Call): Promise<StartedCommand> {
    const { argv, cwd } = item;
    const { turn, shells } = this;
    const { command, escalate, justification, prefixRule } = action;
    const { itemId } = call;
    const guard = this.guard();
    const start = async (verdict: Verdict) => {
      const isSandboxed = await this.obey(verdict, call, ({ sandboxed, reason, prefix }) => {
        return { type: "command", itemId, argv, cwd, sandboxed, reason, prefix };
      });
      call.signal.throwIfAborted();
      const hostGate = new CommandGate(this.hosts, item);
      return this.startCommand(
        { ...command, itemId, hostGate, sandbox: isSandboxed ? guard.sandbox : undefined },
        call,
      );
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
    const { script, sandbox, cwd, tty, hostGate } = session.request;
    if (hostGate instanceof CommandGate) hostGate.hosts = this.hosts;
    const guard = this.guard();
    if (tty && chars && chars !== CONTROL_C && (this.config.features.write_stdin_approval || guard.isPlanning)) {
      const argv = ["write_stdin", "--session-id", String(session.id), chars];
      await this.obey(judgeTyping(script, sandbox, guard), call, ({ reason }) => {
        return { type: "command", itemId: call.itemId, argv, cwd, sandboxed: false, reason };
      });
    }
    const work = async () => {
      call.signal.throwIfAborted();
      if (chars) session.write(chars);
      return this.withNotes(await finish(), session, call);
    };
    const writer = this.tracker?.writerOf(session);
    return writer && this.tracker ? this.tracker.during({ ...writer }, work) : work();
  }

  /** What the person approves is the plan that is applied. */
  private async applyPatch({ patch, cwd, finish }: PatchAction, call: Call): Promise<ToolResult> {
    const { itemId } = call;
    const guard = this.guard();
    const accessTo = fileAccess(guard.sandbox, this.host);
    const plan = planPatch(patch, cwd, (path) => accessTo(path) !== "deny");
    const { changes, writes } = plan;
    const complete = this.start<FileChangeItem>({ type: "fileChange", id: itemId, changes, status: "inProgress" });
    try {
      await this.obey(judgeWrites(writes, guard, accessTo), call, ({ reason }) => ({
        type: "fileChange",
        itemId,
        reason,
        changes,
        writes,
      }));
      const apply = () => {
        call.signal.throwIfAborted();
        return applyPlan(plan);
      };
      const report = this.tracker ? await this.tracker.patch(writes, apply) : apply();
      complete({ status: "completed" });
      this.turn.diff.takePatch(plan.steps, this.config.cwd);
      return finish(report);
    } catch (error) {
      complete({ status: statusAfter(error) });
      throw error;
    }
  }

  private async readFiles({ paths, finish }: ReadAction): Promise<ToolResult> {
    const accessTo = fileAccess(this.guard().sandbox, this.host);
    const denied = paths.find((path) => accessTo(path) === "deny");
    if (denied) throw new Declined(`The sandbox forbids reading ${denied}.`);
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
      const writer = outsideWriter(itemId, `${mcpCall.server}.${mcpCall.tool}`);
      const { shown, ...result } = await (mayWrite && this.tracker ? this.tracker.during(writer, send) : send());
      const end = { result: kept(shown), durationMs: durationMs(), ...(await this.changesUnder(itemId)) };
      complete({ status: shown.isError ? "failed" : "completed", ...end });
      return result;
    } catch (error) {
      const message = call.signal.aborted ? "Interrupted." : messageOf(error);
      complete({
        status: "failed",
        error: { message },
        durationMs: durationMs(),
        ...(await this.changesUnder(itemId)),
      });
      throw error;
    }
  }
}
