// The facts of the catalogue that Codex bundles. `npm run drift` compares them with a release's.
import type { ModelEntry } from "./model-schema.ts";

const EFFORTS = ["low", "medium", "high", "xhigh", "max", "ultra"];
const effortsUpTo = (highest: string) => EFFORTS.slice(0, EFFORTS.indexOf(highest) + 1).map((effort) => ({ effort }));

const classic: Omit<ModelEntry, "slug"> = {
  apply_patch_tool_type: "freeform",
  web_search_tool_type: "text_and_image",
  supports_image_detail_original: true,
  supports_search_tool: true,
  default_reasoning_level: "medium",
  supported_reasoning_levels: effortsUpTo("xhigh"),
  default_reasoning_summary: "none",
  support_verbosity: true,
  default_verbosity: "low",
  service_tiers: [{ id: "priority" }],
  context_window: 272_000,
  max_context_window: 272_000,
  comp_hash: "2911",
};

const lite: typeof classic = {
  ...classic,
  use_responses_lite: true,
  tool_mode: "code_mode_only",
  multi_agent_version: "v2",
  supported_reasoning_levels: effortsUpTo("ultra"),
  max_context_window: 872_000,
  comp_hash: "3000",
};

const gpt6: typeof classic = { ...lite, experimental_supported_tools: ["send_user_message_async", "clock"] };
const lowEffort: typeof classic = { default_reasoning_level: "low" };
const flagship: typeof classic = { ...gpt6, ...lowEffort, multi_agent_reasoning_effort: "xhigh" };
const latest: typeof classic = {
  ...flagship,
  experimental_supported_tools: [
    "request_user_input_async",
    "send_message_to_user_async",
    "clock",
    "literature_search_query",
    "multi_agent_v2_in_code_mode",
  ],
};
const largeContext: typeof classic = { context_window: 500_000 };
const noUltra: typeof classic = { supported_reasoning_levels: effortsUpTo("max") };
const olderAgents: typeof classic = { multi_agent_version: "v1" };
const daybreak: typeof classic = { ...lite, visibility: "hide", service_tiers: [] };
const upgradeTo = (model: string): typeof classic => ({ upgrade: { model } });

function entry(priority: number, slug: string, display_name: string, ...facts: (typeof classic)[]): ModelEntry {
  return Object.assign({ priority, slug, display_name }, ...facts);
}

export const BUNDLED_MODELS: ModelEntry[] = [
  entry(1, "gpt-6.3-astra", "GPT-6.3-Astra", latest, { input_modalities: ["text", "image", "audio"] }),
  entry(2, "gpt-6.2-sol", "GPT-6.2-Sol", latest, largeContext),
  entry(3, "gpt-6.2-astra", "GPT-6.2-Astra", latest),
  entry(4, "gpt-6.1-terra", "GPT-6.1 Terra", flagship, largeContext),
  entry(5, "gpt-6.1-sol", "GPT-6.1-Sol", flagship, largeContext),
  entry(6, "gpt-6-astra", "GPT-6-Astra", flagship),
  entry(7, "gpt-6-sol", "GPT-6-Sol", gpt6),
  entry(8, "gpt-6-luna", "GPT-6-Luna", gpt6, noUltra),
  entry(9, "gpt-5.6-sol", "GPT-5.6-Sol", lite, lowEffort, upgradeTo("gpt-6-sol")),
  entry(10, "gpt-5.6-terra", "GPT-5.6-Terra", lite, upgradeTo("gpt-6-sol")),
  entry(11, "gpt-5.6-luna", "GPT-5.6-Luna", lite, noUltra, olderAgents, upgradeTo("gpt-6-luna")),
  entry(12, "gpt-daybreak-blue-latest", "Daybreak Blue", daybreak, lowEffort),
  entry(13, "gpt-daybreak-red-latest", "Daybreak Red", daybreak, {
    default_verbosity: "high",
    context_window: 372_000,
    max_context_window: 372_000,
  }),
  entry(14, "gpt-5.5", "GPT-5.5", classic, upgradeTo("gpt-6-sol")),
  entry(43, "codex-auto-review", "Codex Auto Review", lite, noUltra, olderAgents, { visibility: "hide" }),
];

/** Amazon Bedrock serves the listed models under a prefix, in the classic form and without a priority tier. */
export function bedrockModels(): ModelEntry[] {
  const facts: typeof classic = {
    use_responses_lite: false,
    web_search_tool_type: "text",
    service_tiers: [],
    upgrade: undefined,
  };
  const listed = BUNDLED_MODELS.filter(({ visibility }) => visibility !== "hide");
  return listed.map((model) => ({ ...model, ...facts, slug: `openai.${model.slug}` }));
}
