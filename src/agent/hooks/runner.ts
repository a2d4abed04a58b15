// Runs the hooks of one event side by side. They may write, so they wait for the turn's snapshot and count as its work.
// A hook that fails is reported, and blocks nothing.

import type { Config } from "../../config/config.ts";
import type { HookAnswer } from "../../extensions/hooks/answer.ts";
import { EVENTS, matches } from "../../extensions/hooks/events.ts";
import { type HookContext, runHook } from "../../extensions/hooks/run.ts";
import { Programs } from "../../extensions/programs.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { newMessage } from "../../model/history.ts";
import type { Hook, HookEvent } from "../../protocol/extensions.ts";
import type { StepTracker } from "../../rewind/turn/tracker.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { saveToolOutput } from "../../rollout/tool-outputs.ts";
import { toolOutputsFolder } from "../../sandbox/policy.ts";
import { truncateMiddle } from "../../tools/truncate.ts";
import type { Inbox } from "../thread/inbox.ts";
import type { McpLink } from "../thread/mcp.ts";
import type { ThreadSettings } from "../thread/settings.ts";
import type { Turn } from "../turn/turn.ts";
import { outsideWriter } from "../turn/writers.ts";

/** How long background hooks and `notify` may outlast their thread. */
const GRACE_MS = 3000;
const NOTIFY_SECONDS = 600;
/** The most that the system lets one argument hold, less room for quoting and the other arguments on Windows. */
const ARGUMENT_BYTES = { linux: 128 * 1024 - 1, win32: 15_000 };

export interface Firing {
  /** What the hook reads beyond the usual. */
  input?: object;
  /** What matchers are tried on. */
  subjects?: string[];
  /** The default is the turn's signal. */
  signal?: AbortSignal;
}

/** The turn in which hooks run. */
export interface HookScope {
  turn: Turn;
  settings: ThreadSettings;
  tracker(): StepTracker | undefined;
}

function usualInput({ turn, settings: { config, model } }: HookScope, log: ThreadLog, event: HookEvent): object {
  return {
    session_id: turn.threadId,
    turn_id: event.startsWith("Session") ? undefined : turn.id,
    transcript_path: log.path,
    cwd: config.cwd,
    hook_event_name: event,
    model: model.slug,
    permission_mode: config.approvalPolicy === "never" ? "bypassPermissions" : "default",
  };
}

function merge(answers: HookAnswer[]): HookAnswer {
  const all = (key: "block" | "stop") => answers.flatMap((answer) => answer[key] ?? []).join("\n\n") || undefined;
  return {
    block: all("block"),
    stop: all("stop"),
    allows: answers.some(({ allows }) => allows),
    updatedInput: answers.findLast(({ updatedInput }) => updatedInput !== undefined)?.updatedInput,
  };
}

export class HookRunner {
  private readonly programs: Programs;

  constructor(
    private readonly host: Host,
    config: Config,
    private readonly log: ThreadLog,
    private readonly inbox: Inbox,
    private readonly mcp: McpLink,
  ) {
    this.programs = new Programs(host, config);
  }

  async fire(scope: HookScope, event: HookEvent, firing: Firing): Promise<HookAnswer> {
    const { turn, settings } = scope;
    const { input, subjects = [], signal = turn.signal } = firing;
    const hooks = settings.extensions.hooks.filter(
      (hook) => hook.eventName === event && matches(hook.matcher, subjects),
    );
    const { hasShortTimeout } = EVENTS[event];
    const whole = { ...usualInput(scope, this.log, event), ...input };
    const take = (answer: HookAnswer) => this.passOn(turn, event, answer);
    for (const hook of hooks.filter((hook) => hook.async)) void this.run(scope, hook, whole).then(take);
    const runs = hooks
      .filter((hook) => !hook.async)
      .map((hook) => this.run(scope, hook, whole, hasShortTimeout ? undefined : signal));
    const answer = merge((await Promise.all(runs)).map(take));
    if (hasShortTimeout) return {};
    // A guard that was cut short has not agreed.
    signal.throwIfAborted();
    if (!answer.stop) return answer;
    if (event.endsWith("Stop")) return {};
    turn.fail(new UserError(`A ${event} hook ended the turn: ${answer.stop}`));
    throw turn.failure;
  }

  /** Starts the `notify` program, and does not wait for it. */
  notify({ turn, settings }: HookScope): void {
    const { config, withheld, caller } = settings;
    const describe = (fit: (text: string) => string) =>
      JSON.stringify({
        type: "agent-turn-complete",
        "thread-id": turn.threadId,
        "turn-id": turn.id,
        cwd: config.cwd,
        client: caller.originator,
        "input-messages": turn.prompts.map(fit),
        "last-assistant-message": turn.lastReply && fit(turn.lastReply),
      });
    const most = this.host.platform === "win32" ? ARGUMENT_BYTES.win32 : ARGUMENT_BYTES.linux;
    let news = describe((text) => text);
    for (let tokens = most >> 2; Buffer.byteLength(news) > most && tokens > 0; tokens >>= 1) {
      news = describe((text) => truncateMiddle(text, tokens));
    }
    const argv = [...config.settings.notify, news];
    this.programs
      .run({ argv, cwd: config.cwd, withheld, timeoutSec: NOTIFY_SECONDS })
      .catch((error) => turn.warn(`notify failed: ${messageOf(error)}`));
  }

  close(): Promise<void> {
    return this.programs.close(GRACE_MS);
  }

  private async run(
    { turn, settings, tracker }: HookScope,
    hook: Hook,
    input: object,
    signal?: AbortSignal,
  ): Promise<HookAnswer> {
    const { eventName, statusMessage, command } = hook;
    const { host, log, mcp } = this;
    const { config, withheld } = settings;
    const run = { id: Bun.randomUUIDv7(), eventName, statusMessage };
    if (!hook.async) turn.report({ type: "hook/started", run });
    try {
      const callMcp: HookContext["callMcp"] = (call, limit) => mcp.call(call, limit);
      const save = (text: string) =>
        log.path ? saveToolOutput(toolOutputsFolder(config, host), log.meta.id, text) : undefined;
      const context = { host, config, programs: this.programs, withheld, secrets: log.secrets, callMcp, save, signal };
      const writer = outsideWriter(run.id, command);
      const work = () => runHook(hook, input, context);
      if (!hook.async) return await (tracker()?.during(writer, work) ?? work());
      // As a step, a hook that nothing waits for would claim all that the person saves meanwhile.
      const launchedAt = Date.now();
      const onLaunched: HookContext["onLaunched"] = ({ pid, exited }) =>
        tracker()?.follow({ pid, exited, outputBytes: 0 }, writer, launchedAt);
      return await runHook(hook, input, { ...context, onLaunched });
    } catch (error) {
      const message = `${hook.sourcePath}: the ${eventName} hook \`${command}\` failed: ${messageOf(error)}`;
      if (!signal?.aborted) turn.warn(message);
      return {};
    } finally {
      if (!hook.async) turn.report({ type: "hook/completed", run });
    }
  }

  /** Context waits for a place between two steps. */
  private passOn(turn: Turn, event: HookEvent, answer: HookAnswer): HookAnswer {
    if (answer.message) turn.warn(`${event} hook: ${answer.message}`);
    if (answer.context) this.inbox.add(newMessage("developer", answer.context));
    return answer;
  }
}
