// A request beside the conversation, as for a title or a verdict: one attempt, without tools, as cheap as the model
// allows. It adds nothing to the thread.
import type * as v from "valibot";
import { parseJsonAs } from "../../host/lenient.ts";
import { ModelClient } from "../../model/client.ts";
import { newMessage, textOf } from "../../model/history.ts";
import type { Prompt } from "../../model/wires/wire.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import type { ThreadSettings } from "./settings.ts";

/** The default model is the thread's own. */
export interface SideRequest<Reply> extends Partial<Pick<Prompt, "model" | "turnId" | "subagent">> {
  instructions: string;
  text: string;
  /** The JSON Schema of each field that the model is asked for. */
  fields: JsonObject;
  reply: v.GenericSchema<unknown, Reply>;
}

/** Resolves to undefined if the model's answer does not fit `reply`. */
export async function sendSideRequest<Reply>(
  log: ThreadLog,
  own: ThreadSettings,
  request: SideRequest<Reply>,
  signal: AbortSignal,
): Promise<Reply | undefined> {
  const { config, client } = own;
  const { model = own.model, subagent = own.subagent, turnId = Bun.randomUUIDv7() } = request;
  const prompt: Prompt = {
    model,
    instructions: request.instructions,
    history: [newMessage("user", log.secrets.mask(request.text))],
    tools: [],
    outputSchema: objectSchema(request.fields),
    purpose: "turn",
    // An id of its own keeps the request apart from the thread's prompt cache.
    threadId: Bun.randomUUIDv7(),
    turnId,
    subagent,
    window: log.conversation.compactions,
  };
  const settings = { ...config.settings, model_reasoning_effort: model.supported_reasoning_levels[0]?.effort };
  let answer = "";
  for await (const event of new ModelClient(client.connection, { ...config, settings }).stream(prompt, signal)) {
    if (event.type === "itemDone" && event.item.type === "message") answer = textOf(event.item.content);
  }
  return parseJsonAs(request.reply, answer);
}

/** A strict output schema must require every property, and allow no other. */
export function objectSchema(properties: JsonObject): JsonObject {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}
