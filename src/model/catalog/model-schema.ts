// An entry of the catalogue. It uses Codex's field names, so that `model_catalog_json` files load as they are.
import * as v from "valibot";

const text = v.nullish(v.string());
const flag = v.nullish(v.boolean(), false);

/** What the catalogue says of a tool in place of the built-in text. `parameters` is a JSON Schema, as JSON text. */
const ToolOverride = v.nullish(v.object({ description: text, parameters: text }));

export const ModelSchema = v.object({
  slug: v.string(),
  display_name: text,
  description: text,
  priority: v.nullish(v.number(), 99),
  visibility: v.nullish(v.string(), "list"),
  supported_in_api: v.nullish(v.boolean(), true),
  upgrade: v.nullish(v.object({ model: v.string() })),

  use_responses_lite: flag,
  tool_mode: text,
  multi_agent_version: text,
  supports_search_tool: flag,
  apply_patch_tool_type: text,
  web_search_tool_type: text,
  experimental_supported_tools: v.nullish(v.array(v.string()), []),
  input_modalities: v.nullish(v.array(v.string()), ["text", "image"]),
  supports_image_detail_original: flag,
  truncation_policy: v.nullish(v.object({ mode: v.picklist(["tokens", "bytes"]), limit: v.number() }), {
    mode: "tokens",
    limit: 10_000,
  }),

  default_reasoning_level: text,
  supported_reasoning_levels: v.nullish(v.array(v.object({ effort: v.string() })), []),
  multi_agent_reasoning_effort: text,
  default_reasoning_summary: v.nullish(v.string(), "auto"),
  supports_reasoning_summary_parameter: v.nullish(v.boolean(), true),
  support_verbosity: flag,
  default_verbosity: text,
  service_tiers: v.nullish(v.array(v.object({ id: v.string() })), []),

  context_window: v.nullish(v.number(), 272_000),
  max_context_window: v.nullish(v.number()),
  max_output_tokens: v.nullish(v.number()),
  effective_context_window_percent: v.nullish(v.number(), 95),
  /** Models with the same hash can read each other's encrypted reasoning. */
  comp_hash: text,
  base_instructions: text,
  model_messages: v.nullish(
    v.object({
      instructions_template: text,
      tools: v.nullish(v.object({ multi_agent: v.nullish(v.record(v.string(), ToolOverride)) })),
    }),
  ),
});

export type ModelEntry = v.InferInput<typeof ModelSchema>;
