// Asks the model to name a thread after its first message.
import * as v from "valibot";
import type { ThreadLog } from "../../rollout/log.ts";
import { truncateMiddle } from "../../tools/truncate.ts";
import instructions from "../prompts/title.md" with { type: "text" };
import type { ThreadSettings } from "./settings.ts";
import { sendSideRequest } from "./side-request.ts";

const MAX_LENGTH = 36;
const MESSAGE_TOKENS = 500;

const fields = { title: { type: "string", minLength: 1, maxLength: MAX_LENGTH } };
const reply = v.object({ title: v.pipe(v.string(), v.maxLength(2 * MAX_LENGTH)) });

/** A reply that is not a title gives undefined. */
export async function suggestTitle(
  log: ThreadLog,
  settings: ThreadSettings,
  turnId: string,
  message: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const text = truncateMiddle(message, MESSAGE_TOKENS);
  return (await sendSideRequest(log, settings, { turnId, instructions, text, fields, reply }, signal))?.title;
}
