// Asks the model to name a thread after its first message.
import * as v from "valibot";
import type { ModelInfo } from "../../model/catalog/catalog.ts";
import { truncateMiddle } from "../../tools/truncate.ts";
import instructions from "../prompts/title.md" with { type: "text" };
import type { TurnModel } from "../turn/model.ts";

const MAX_LENGTH = 36;
const MESSAGE_TOKENS = 500;

const outputSchema = {
  type: "object",
  properties: { title: { type: "string", minLength: 1, maxLength: MAX_LENGTH } },
  required: ["title"],
  additionalProperties: false,
};

const Reply = v.pipe(v.string(), v.parseJson(), v.object({ title: v.pipe(v.string(), v.maxLength(2 * MAX_LENGTH)) }));

/** A reply that is not a title gives undefined. */
export async function suggestTitle(
  asker: TurnModel,
  model: ModelInfo,
  message: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const question = { model, instructions, outputSchema };
  const reply = v.safeParse(Reply, await asker.askApart(question, truncateMiddle(message, MESSAGE_TOKENS), signal));
  return reply.success ? reply.output.title : undefined;
}
