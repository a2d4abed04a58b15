// The parts of a request that wires share: tools, images, effort and tier.
import type { Config } from "../../config/config.ts";
import type { ContentPart } from "../../protocol/history.ts";
import type { JsonSchema, ToolSpec } from "../../protocol/tool.ts";
import type { ModelInfo } from "../catalog/catalog.ts";
import { textPart } from "../history.ts";
import type { Quirks } from "./quirks.ts";

export const CACHE_CONTROL = { cache_control: { type: "ephemeral" } } as const;
/** These stand in where an API insists on a tool's output or on a message from the user, and there is none. */
export const NO_TEXT = "(no text)";
export const CONTINUE = "Continue.";

/** Every Claude since 3.7 can write this much. */
const DEFAULT_MAX_OUTPUT_TOKENS = 32_000;

export function maxOutputTokens(model: ModelInfo, quirks: Quirks): number {
  // A server such as vLLM refuses a limit that would not fit in its context beside the prompt.
  const share = Math.ceil((model.served_window ?? Number.POSITIVE_INFINITY) / 4);
  return quirks.maxOutputTokens ?? Math.min(model.max_output_tokens ?? DEFAULT_MAX_OUTPUT_TOKENS, share);
}

/** Nine letters or digits, which every provider takes as a call's id. */
export function shortCallId(id: string): string {
  return Bun.hash(id).toString(36).padStart(9, "0").slice(-9);
}

/** How a free-text tool is offered to a model that can only call functions. */
const TEXT_AS_JSON: JsonSchema = {
  type: "object",
  properties: { input: { type: "string" } },
  required: ["input"],
  additionalProperties: false,
};

export function parametersOf({ input }: ToolSpec): JsonSchema {
  return input.kind === "json" ? input.schema : TEXT_AS_JSON;
}

/** An image in a form that the model takes. Text passes as it is. */
export function partFor(part: ContentPart, model: ModelInfo): ContentPart {
  if (part.type !== "input_image") return part;
  if (!model.input_modalities.includes("image")) return textPart("[An image was here, which this model cannot see.]");
  if (model.use_responses_lite) return { ...part, detail: undefined };
  return part.detail === "original" && !model.supports_image_detail_original ? { ...part, detail: "high" } : part;
}

/** From least to most. `none` is no degree of effort, and goes to the provider as it is. */
const EFFORTS = ["minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent"];

/** The nearest effort that the model has. One that cannot be ranked, or a model that lists none, changes nothing. */
function nearestEffort(wanted: string, model: ModelInfo): string {
  const offered = EFFORTS.filter((name) => model.supported_reasoning_levels.some(({ effort }) => effort === name));
  const rank = EFFORTS.indexOf(wanted);
  if (rank < 0) return wanted;
  return offered.findLast((name) => EFFORTS.indexOf(name) <= rank) ?? offered[0] ?? wanted;
}

/** The effort as the person sees it. */
export function reasoningEffort(model: ModelInfo, { settings }: Config): string | undefined {
  const wanted = settings.model_reasoning_effort ?? model.default_reasoning_level;
  return wanted && !model.takesNoEffort ? nearestEffort(wanted, model) : undefined;
}

/** The efforts above `max` are Codex's own, and no API takes them. */
export function sentEffort(model: ModelInfo, config: Config, quirks: Quirks = {}): string | undefined {
  const effort = reasoningEffort(model, config);
  if (effort && quirks.refusesEffortAboveHigh && EFFORTS.indexOf(effort) > EFFORTS.indexOf("high")) return "high";
  if (!effort || EFFORTS.indexOf(effort) <= EFFORTS.indexOf("max")) return effort;
  return model.multi_agent_reasoning_effort ?? nearestEffort("max", model);
}

/** A tier that the catalogue does not give the model is left out. No catalogue lists `flex`, which all models have. */
export function serviceTier(model: ModelInfo, { settings, features }: Config): string | undefined {
  const tier = settings.service_tier === "fast" ? "priority" : settings.service_tier;
  if (tier === "default" || (tier === "priority" && !features.fast_mode)) return undefined;
  const isOffered = model.service_tiers.some(({ id }) => id === tier);
  return isOffered || tier === "flex" || (model.unlisted && tier !== "priority") ? tier : undefined;
}
