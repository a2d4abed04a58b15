// What a provider's server knows of a model that the catalogue lacks: how much it can take, and what it can do.
import type { Settings } from "../../config/schema.ts";
import { describeModel, hasLittleRoom, type ModelInfo } from "../../model/catalog/catalog.ts";
import { priceOf } from "../../model/catalog/prices.ts";
import { ModelClient } from "../../model/client.ts";
import { describeServed } from "../../model/local/servers.ts";
import type { Turn } from "../turn/turn.ts";
import { baseInstructions, type ThreadSettings } from "./settings.ts";

/** Below this, the instructions and the tools leave too little for the work. */
const TIGHT_WINDOW = 8192;

/** Local servers know three efforts, and refuse any for a model that cannot think. The setting may be meant for OpenAI. */
function localEffort({ model_reasoning_effort: effort }: Settings, thinks = true): string | undefined {
  if (!thinks) return undefined;
  return effort && ["xhigh", "max", "ultra"].includes(effort) ? "high" : effort;
}

/** A gateway may serve a well-known model and say nothing of it. Its price there stays unknown. */
async function makersFacts({ model, catalog, config }: ThreadSettings): Promise<Partial<ModelInfo>> {
  if (describeModel(catalog, model.slug).isWindowKnown) return {};
  const known = await (await import("../../model/catalog/hosted-models.ts")).makersModel(model.slug);
  if (!known) return {};
  const { max_output_tokens, input_modalities } = known;
  const context_window = config.settings.model_context_window ?? known.context_window;
  return { context_window, max_output_tokens, input_modalities, isWindowKnown: true };
}

export async function loadModelInfo(turn: Turn, before: ThreadSettings): Promise<ThreadSettings> {
  const {
    config: { settings },
    client,
  } = before;
  const { kind, window, outputLimit, price, seesImages, thinks, cutsPrompts } = await describeServed(
    client.server,
    before.model.slug,
    turn.signal,
  );
  turn.signal.throwIfAborted();
  const model = { ...before.model, ...(!kind && (await makersFacts(before))) };
  if (seesImages !== undefined) model.input_modalities = seesImages ? ["text", "image"] : ["text"];
  // A limit that is the whole window only says that the model has none of its own.
  if (outputLimit && outputLimit < (window ?? model.context_window)) model.max_output_tokens = outputLimit;
  if (window) {
    model.isWindowKnown = true;
    model.context_window = Math.min(window, settings.model_context_window ?? window);
    model.served_window = window;
    model.cuts_prompts = cutsPrompts;
  }
  if (window && window < TIGHT_WINDOW && window !== before.model.served_window) {
    turn.warn(
      `${model.slug} has a context of only ${window} tokens, so it will soon forget. ${kind?.toWiden ?? ""}`.trim(),
    );
  }
  const prices = price
    ? { ...before.prices, [model.slug]: { ...priceOf(before.prices, model.slug), ...price } }
    : before.prices;
  const isResized =
    hasLittleRoom(model) !== hasLittleRoom(before.model) &&
    before.instructions === baseInstructions(before.config, before.model);
  const instructions = isResized ? baseInstructions(before.config, model) : before.instructions;
  if (!kind) return { ...before, model, prices, instructions, isModelKnown: true };
  // A local server is asked again in each turn, since that is quick and it may have been restarted with a larger context.
  const config = { ...before.config, settings: { ...settings, model_reasoning_effort: localEffort(settings, thinks) } };
  return { ...before, model, instructions, config, client: new ModelClient(client.connection, config) };
}
