// The parts of a request that wires share: tools, images, effort and tier.
import type { Config } from "../../config/config.ts";
import type { ContentPart } from "../../protocol/history.ts";
import type { JsonSchema, ToolSpec } from "../../protocol/tool.ts";
import type { ModelInfo } from "../catalog/catalog.ts";
import { textPart } from "../history.ts";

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

export function reasoningEffort(model: ModelInfo, { settings }: Config): string | undefined {
  return settings.model_reasoning_effort ?? model.default_reasoning_level ?? undefined;
}

export function serviceTier(model: ModelInfo, { settings, features }: Config): string | undefined {
  const tier = settings.service_tier === "fast" ? "priority" : settings.service_tier;
  if (tier !== "priority") return tier === "default" ? undefined : tier;
  return features.fast_mode && model.service_tiers.some(({ id }) => id === tier) ? tier : undefined;
}
