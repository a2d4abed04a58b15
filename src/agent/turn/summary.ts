// Asks for the summary of a history: sealed by the provider where it can do that, and otherwise written by the model.

import * as v from "valibot";
import { readDocument } from "../../host/documents.ts";
import { ModelFailure } from "../../model/failures.ts";
import { isToolCall, newMessage, textOf } from "../../model/history.ts";
import type { Provider } from "../../model/providers.ts";
import { wireAbilities } from "../../model/wires/index.ts";
import type { Prompt } from "../../model/wires/wire.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import type { TokenUsage } from "../../protocol/items.ts";
import compactPrompt from "../prompts/compact.md" with { type: "text" };
import summaryPreface from "../prompts/summary.md" with { type: "text" };
import type { ThreadSettings } from "../thread/settings.ts";
import type { TurnModel } from "./model.ts";

const AZURE = /(openai|cognitiveservices|aoai)\.azure\.|azure-api\.|azurefd\./;

const Sealed = v.object({ type: v.literal("compaction"), encrypted_content: v.pipe(v.string(), v.nonEmpty()) });

/** OpenAI and Azure make the summary themselves, as an item that only they can read. */
function compactsRemotely({ name, base_url }: Provider): boolean {
  return name === "OpenAI" || name.toLowerCase() === "azure" || AZURE.test(new URL(base_url).hostname);
}

/** `pick` finds the summary among the items of the reply. */
function requestSummary<T>(model: TurnModel, prompt: Prompt, pick: (items: HistoryItem[]) => T): Promise<T> {
  return model.retrying(async () => {
    const items: HistoryItem[] = [];
    let usage: TokenUsage | undefined;
    for await (const event of model.stream(prompt)) {
      if (event.type === "itemDone") items.push(event.item);
      if (event.type === "completed") usage = event.usage;
    }
    const summary = pick(items);
    if (summary && usage) model.recordUsage(usage);
    return summary;
  });
}

/** The request is a turn's own but for its last item, so the prompt cache hits. A gateway may not know that item. */
async function sealedSummary(model: TurnModel, base: Prompt): Promise<HistoryItem | undefined> {
  try {
    const prompt: Prompt = { ...base, purpose: "remoteCompaction" };
    return await requestSummary(model, prompt, (items) => items.find((item) => v.is(Sealed, item)));
  } catch (error) {
    if (error instanceof ModelFailure && error.kind === "fatal") return undefined;
    throw error;
  }
}

function summaryIn(items: HistoryItem[]): HistoryItem {
  const texts = items.flatMap((item) => (item.type === "message" ? textOf(item.content) : []));
  const notes = texts.join("\n").trim();
  if (!notes) throw new ModelFailure("stream", "The model's summary of the conversation was empty");
  return newMessage("user", `${summaryPreface}\n${notes}`);
}

/** Forbidding calls would spoil the cache as leaving out the tools does, so it waits until the model has made one. */
async function writtenSummary(
  model: TurnModel,
  base: Prompt,
  ownPrompt: string | undefined,
  keepsTools: boolean,
): Promise<HistoryItem> {
  const request = newMessage("user", ownPrompt || compactPrompt);
  const prompt: Prompt = { ...base, history: [...base.history, request], purpose: "compaction" };
  if (!keepsTools) return requestSummary(model, { ...prompt, tools: [] }, summaryIn);
  const summary = await requestSummary(model, prompt, (items) =>
    items.some(isToolCall) ? undefined : summaryIn(items),
  );
  return summary ?? requestSummary(model, { ...prompt, forbidsCalls: true }, summaryIn);
}

export async function summaryOf(
  model: TurnModel,
  { client, config }: ThreadSettings,
  prompt: Prompt,
): Promise<HistoryItem> {
  const { compact_prompt: text, experimental_compact_prompt_file: file } = config.settings;
  const ownPrompt = text || (file && readDocument(file).trim()) || undefined;
  const { sealsSummaries, marksCache = false } = wireAbilities(config.settings);
  // The provider's own summary would take no notice of the person's `compact_prompt`.
  const isRemote = sealsSummaries && compactsRemotely(client.provider) && !ownPrompt;
  return (isRemote && (await sealedSummary(model, prompt))) || writtenSummary(model, prompt, ownPrompt, marksCache);
}
