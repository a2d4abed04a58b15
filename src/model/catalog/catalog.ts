// What each model can do and how it wants to be spoken to. Entries use the field names of Codex's catalogue, so that
// `model_catalog_json` files load as they are.
import * as v from "valibot";
import type { Settings } from "../../config/schema.ts";
import { readDocument } from "../../host/documents.ts";
import { UserError } from "../../host/errors.ts";
import { parseJson } from "../../host/files.ts";
import { BUNDLED_MODELS } from "./bundled-models.ts";

const text = v.nullish(v.string());
const flag = v.nullish(v.boolean(), false);

const ModelSchema = v.object({
  slug: v.string(),
  display_name: text,
  priority: v.nullish(v.number(), 99),
  visibility: v.nullish(v.string(), "list"),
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
  support_verbosity: flag,
  default_verbosity: text,
  service_tiers: v.nullish(v.array(v.object({ id: v.string() })), []),

  context_window: v.nullish(v.number(), 272_000),
  max_context_window: v.nullish(v.number()),
  effective_context_window_percent: v.nullish(v.number(), 95),
  /** Models with the same hash can read each other's encrypted reasoning. */
  comp_hash: text,
  base_instructions: text,
  model_messages: v.nullish(v.object({ instructions_template: text })),
});

export type ModelEntry = v.InferInput<typeof ModelSchema>;
export type ModelInfo = v.InferOutput<typeof ModelSchema> & {
  /** The catalogue lacks it, so it is spoken to in the plainest way. */
  unlisted?: boolean;
  /** The size of its context, if the server has told it. */
  served_window?: number;
  /** Its server would cut a prompt that is too long, and not say so. */
  cuts_prompts?: boolean;
};

const byPriority = (a: ModelInfo, b: ModelInfo): number => a.priority - b.priority;

/** Of a provider's catalogue, the entries that this version can read, the preferred one first. */
export function readableModels(entries: unknown[]): ModelInfo[] {
  const results = entries.map((entry) => v.safeParse(ModelSchema, entry));
  return results.flatMap((result) => (result.success ? [result.output] : [])).sort(byPriority);
}

/** The bundled or the configured models, the preferred one first. */
export function loadCatalog(settings: Settings): ModelInfo[] {
  const path = settings.model_catalog_json;
  const catalog = path ? parseJson(readDocument(path), path) : { models: BUNDLED_MODELS };
  const result = v.safeParse(v.object({ models: v.pipe(v.array(ModelSchema), v.nonEmpty()) }), catalog);
  if (result.success) return result.output.models.sort(byPriority);
  const [issue] = result.issues;
  throw new UserError(`${path} is not a model catalogue. ${v.getDotPath(issue) ?? "The file"}: ${issue.message}`);
}

/** A dated or prefixed name, such as `openai/gpt-5.5-2026-04-01`, is described by the longest slug that starts it. */
export function describeModel(catalog: ModelInfo[], slug: string): ModelInfo {
  const name = slug.replace(/^[\w-]+\//, "");
  const [known] = catalog
    .filter((model) => slug.startsWith(model.slug) || name.startsWith(model.slug))
    .sort((a, b) => b.slug.length - a.slug.length);
  return known ? { ...known, slug } : { ...v.parse(ModelSchema, { slug }), unlisted: true };
}

/** The configured model, or else the catalogue's default. */
export function chooseModel(catalog: ModelInfo[], settings: Settings): ModelInfo {
  const slug = settings.model ?? catalog.find((model) => model.visibility === "list")?.slug;
  if (!slug) throw new UserError("No model is chosen. Set `model` in config.toml or pass --model.");
  if (settings.required?.refusedModels.some((name) => slug === name || slug.endsWith(`/${name}`))) {
    const limit = `requirements.toml limits ${slug} under [auto_review], in a way that codEx cannot enforce`;
    throw new UserError(`${limit}. Choose another model.`);
  }
  const model = describeModel(catalog, slug);
  const wanted = settings.model_context_window ?? model.context_window;
  return { ...model, context_window: Math.min(wanted, model.max_context_window ?? wanted) };
}

/** The part of the context window that a conversation can use. */
export function usableContext(model: ModelInfo): number {
  return Math.floor((model.context_window * model.effective_context_window_percent) / 100);
}
