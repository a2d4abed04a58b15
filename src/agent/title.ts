// Asks the model to name a thread after its first message.
import * as v from "valibot";
import { ModelClient } from "../model/client.ts";
import { newMessage, textOf, textPart } from "../model/history.ts";
import type { Prompt } from "../model/wire.ts";
import { truncateMiddle } from "../tools/truncate.ts";
import instructions from "./prompts/title.md" with { type: "text" };
import { promptOf } from "./requests.ts";
import type { Turn } from "./turn.ts";

const MAX_LENGTH = 36;
const MESSAGE_TOKENS = 500;

const outputSchema = {
  type: "object",
  properties: { title: { type: "string", minLength: 1, maxLength: MAX_LENGTH } },
  required: ["title"],
  additionalProperties: false,
};

const Reply = v.pipe(v.string(), v.parseJson(), v.object({ title: v.pipe(v.string(), v.maxLength(2 * MAX_LENGTH)) }));

/** One attempt, as cheap as the model allows. Undefined if the reply is not a title. */
export async function suggestTitle(turn: Turn, message: string, signal: AbortSignal): Promise<string | undefined> {
  const { config, model } = turn.setup;
  const settings = { ...config.settings, model_reasoning_effort: model.supported_reasoning_levels[0]?.effort };
  const client = new ModelClient(turn.setup.client.connection, { ...config, settings });
  const history = [newMessage("user", [textPart(truncateMiddle(message, MESSAGE_TOKENS))])];
  // An id of its own keeps it apart from the thread's prompt cache.
  const threadId = Bun.randomUUIDv7();
  const prompt: Prompt = { ...promptOf(turn), threadId, instructions, history, tools: [], outputSchema };
  for await (const event of client.stream(prompt, signal)) {
    if (event.type !== "itemDone" || event.item.type !== "message") continue;
    const reply = v.safeParse(Reply, textOf(event.item.content));
    if (reply.success) return reply.output.title;
  }
  return undefined;
}
