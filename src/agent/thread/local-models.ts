// What a provider's server knows of a model that the catalogue lacks: how much it can take, and what it can do.
import type { Settings } from "../../config/schema.ts";
import { ModelClient } from "../../model/client.ts";
import { describeServed } from "../../model/local/servers.ts";
import type { Turn } from "../turn/turn.ts";
import type { ThreadSettings } from "./settings.ts";

/** Below this, the instructions and the tools leave too little for the work. */
const TIGHT_WINDOW = 8192;

/** Local servers know three efforts, and refuse any for a model that cannot think. The setting may be meant for OpenAI. */
function localEffort({ model_reasoning_effort: effort }: Settings, thinks = true): string | undefined {
  if (!thinks) return undefined;
  return effort && ["xhigh", "max", "ultra"].includes(effort) ? "high" : effort;
}

export async function loadModelInfo(turn: Turn, before: ThreadSettings): Promise<ThreadSettings> {
  const {
    config: { settings },
    client,
  } = before;
  const { kind, window, seesImages, thinks, cutsPrompts } = await describeServed(
    client.server,
    before.model.slug,
    turn.signal,
  );
  turn.signal.throwIfAborted();
  const model = { ...before.model };
  if (seesImages === false) model.input_modalities = ["text"];
  if (window) {
    model.context_window = Math.min(window, settings.model_context_window ?? window);
    model.served_window = window;
    model.cuts_prompts = cutsPrompts;
  }
  if (window && window < TIGHT_WINDOW && window !== before.model.served_window) {
    turn.warn(
      `${model.slug} has a context of only ${window} tokens, so it will soon forget. ${kind?.toWiden ?? ""}`.trim(),
    );
  }
  if (!kind) return { ...before, model, isModelKnown: true };
  // A local server is asked again in each turn, since that is quick and it may have been restarted with a larger context.
  const config = { ...before.config, settings: { ...settings, model_reasoning_effort: localEffort(settings, thinks) } };
  return { ...before, model, config, client: new ModelClient(client.connection, config) };
}
