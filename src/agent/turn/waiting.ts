// The one way in which a tool waits on the model's behalf.
import { settlesWithin } from "../../host/waiting.ts";
import type { Wait, WaitEnd } from "../../tools/tool.ts";
import type { Inbox } from "../thread/inbox.ts";
import type { OpenQuestions } from "./open-questions.ts";

/** Work that has only just begun gets this long even if a message is waiting, since most of it ends sooner. */
const HEAD_START_MS = 3000;

/** A message ends the wait. Time that the person takes over a question does not. */
export async function waitForModel(
  { until, ms, isNewWork }: Wait,
  inbox: Inbox,
  questions: OpenQuestions,
  signal: AbortSignal,
): Promise<WaitEnd> {
  const headStart = isNewWork ? Math.min(ms, HEAD_START_MS) : 0;
  if (headStart > 0 && (await settlesWithin(until, headStart, signal))) return "done";
  const woken = new AbortController();
  using _ = inbox.onMessage(() => woken.abort());
  const stop = AbortSignal.any([signal, woken.signal]);
  for (let left = ms - headStart; ; left = ms) {
    if (await settlesWithin(until, left, stop)) return "done";
    if (woken.signal.aborted) return "message";
    if (signal.aborted || !questions.isAnyOpen) return "timeout";
    await settlesWithin(Promise.race([until, questions.allClosed()]), Number.POSITIVE_INFINITY, stop);
  }
}

/** A script takes what it gets for the whole result, so its calls wait in full. The wait on the script itself ends. */
export async function waitForScript({ until, ms }: Wait, signal: AbortSignal): Promise<WaitEnd> {
  return (await settlesWithin(until, ms, signal)) ? "done" : "timeout";
}
