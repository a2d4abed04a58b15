// Runs the hooks of one event side by side. They may write, so they wait for the turn's snapshot and count as its work.
// A hook that fails is reported, and blocks nothing.
import type { Config } from "../../config/config.ts";
import type { HookAnswer } from "../../extensions/hooks/answer.ts";
import { EVENTS, matches } from "../../extensions/hooks/events.ts";
import { type HookContext, runHook } from "../../extensions/hooks/run.ts";
import { Programs } from "../../extensions/programs.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { newMessage, textPart } from "../../model/history.ts";
import type { Hook, HookEvent } from "../../protocol/extensions.ts";
import { truncateMiddle } from "../../tools/truncate.ts";
import type { Turn } from "../turn/turn.ts";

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
  /** By default, the turn's. */
  signal?: AbortSignal;
}

function usualInput({ id, bench: { log }, setup: { config, model } }: Turn, event: HookEvent): object {
  return {
    session_id: log.meta.id,
    turn_id: event.startsWith("Session") ? undefined : id,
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

  constructor(host: Host, config: Config) {
    this.programs = new Programs(host, config);
  }

  async fire(
    turn: Turn,
    event: HookEvent,
    { input, subjects = [], signal = turn.signal }: Firing,
  ): Promise<HookAnswer> {
    const hooks = turn.setup.extensions.hooks.filter(
      (hook) => hook.eventName === event && matches(hook.matcher, subjects),
    );
    const { isHurried } = EVENTS[event];
    const whole = { ...usualInput(turn, event), ...input };
    const take = (answer: HookAnswer) => this.passOn(turn, event, answer);
    for (const hook of hooks.filter((hook) => hook.async)) void this.run(turn, hook, whole).then(take);
    const runs = hooks
      .filter((hook) => !hook.async)
      .map((hook) => this.run(turn, hook, whole, isHurried ? undefined : signal));
    const answer = merge((await Promise.all(runs)).map(take));
    if (isHurried) return {};
    // A guard that was cut short has not agreed.
    signal.throwIfAborted();
    if (!answer.stop) return answer;
    if (event.endsWith("Stop")) return {};
    turn.failure ??= new UserError(`A ${event} hook ended the turn: ${answer.stop}`);
    turn.stop();
    throw turn.failure;
  }

  /** Starts the `notify` program, and does not wait for it. */
  notify(turn: Turn): void {
    const { config, withheld } = turn.setup;
    const describe = (fit: (text: string) => string) =>
      JSON.stringify({
        type: "agent-turn-complete",
        "thread-id": turn.bench.log.meta.id,
        "turn-id": turn.id,
        cwd: config.cwd,
        client: turn.bench.frontEnd.originator,
        "input-messages": turn.prompts.map(fit),
        "last-assistant-message": turn.lastReply && fit(turn.lastReply),
      });
    const most = turn.bench.host.platform === "win32" ? ARGUMENT_BYTES.win32 : ARGUMENT_BYTES.linux;
    let news = describe((text) => text);
    for (let tokens = most >> 2; Buffer.byteLength(news) > most && tokens > 0; tokens >>= 1) {
      news = describe((text) => truncateMiddle(text, tokens));
    }
    const argv = [...config.settings.notify, news];
    this.programs
      .run({ argv, cwd: config.cwd, withheld, timeoutSec: NOTIFY_SECONDS })
      .catch((error) => turn.report({ type: "warning", message: `notify failed: ${messageOf(error)}` }));
  }

  close(): Promise<void> {
    return this.programs.close(GRACE_MS);
  }

  private async run(turn: Turn, hook: Hook, input: object, signal?: AbortSignal): Promise<HookAnswer> {
    const { eventName, statusMessage, command } = hook;
    const { host, mcp } = turn.bench;
    const { config, withheld } = turn.setup;
    const run = { id: Bun.randomUUIDv7(), eventName, statusMessage };
    using _ = (await turn.snapshots.ready)?.running();
    if (!hook.async) turn.report({ type: "hook/started", run });
    try {
      const callMcp: HookContext["callMcp"] = (call, limit) => mcp.call(call, limit);
      return await runHook(hook, input, { host, config, programs: this.programs, withheld, callMcp, signal });
    } catch (error) {
      const message = `${hook.sourcePath}: the ${eventName} hook \`${command}\` failed: ${messageOf(error)}`;
      if (!signal?.aborted) turn.report({ type: "warning", message });
      return {};
    } finally {
      if (!hook.async) turn.report({ type: "hook/completed", run });
    }
  }

  /** Context waits for a place between two steps. */
  private passOn(turn: Turn, event: HookEvent, answer: HookAnswer): HookAnswer {
    if (answer.message) turn.report({ type: "warning", message: `${event} hook: ${answer.message}` });
    if (answer.context) turn.bench.inbox.add(newMessage("developer", [textPart(answer.context)]));
    return answer;
  }
}
