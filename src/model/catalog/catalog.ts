// Loads the catalogue, which says what each model can do, and chooses a model from it.
import * as v from "valibot";
import { BEDROCK, type Settings } from "../../config/schema.ts";
import { readDocument } from "../../host/documents.ts";
import { UserError } from "../../host/errors.ts";
import { parseJsonDocument } from "../../host/json-documents.ts";
import { BUNDLED_MODELS, bedrockModels } from "./bundled-models.ts";
import { ModelSchema } from "./model-schema.ts";
import { undated, unprefixed } from "./prices.ts";

export type ModelInfo = v.InferOutput<typeof ModelSchema> & {
  /** OpenAI's catalogue lacks the model, so its requests use the plain form. */
  unlisted?: boolean;
  /** The context size of this unlisted model comes from a catalogue, its server or the person, and is no guess. */
  isWindowKnown?: boolean;
  /** The model would refuse a reasoning effort. */
  takesNoEffort?: boolean;
  /** The catalogue lacks the model, but it is OpenAI's, so it is given what all of theirs can take. */
  isAssumed?: boolean;
  /** The size of the model's context, if the server has reported it. */
  served_window?: number;
  /** The model's server silently truncates a prompt that is too long. */
  cuts_prompts?: boolean;
};

const byPriority = (a: ModelInfo, b: ModelInfo): number => a.priority - b.priority;

/** Returns the catalogue entries that this version can read, the preferred one first. */
export function readableModels(entries: unknown[]): ModelInfo[] {
  const results = entries.map((entry) => v.safeParse(ModelSchema, entry));
  return results.flatMap((result) => (result.success ? [result.output] : [])).sort(byPriority);
}

/** The bundled or the configured models, the preferred one first. */
export function loadCatalog(settings: Settings): ModelInfo[] {
  const path = settings.model_catalog_json;
  const catalog = path
    ? parseJsonDocument(readDocument(path), path)
    : { models: settings.model_provider === BEDROCK ? bedrockModels() : BUNDLED_MODELS };
  const result = v.safeParse(v.object({ models: v.pipe(v.array(ModelSchema), v.nonEmpty()) }), catalog);
  if (result.success) return result.output.models.sort(byPriority);
  const [issue] = result.issues;
  throw new UserError(`${path} is not a model catalogue. ${v.getDotPath(issue) ?? "The file"}: ${issue.message}`);
}

/** A dated or prefixed name, such as `openai/gpt-5.5-2026-04-01`, is described by the longest slug that starts it. */
export function describeModel(catalog: ModelInfo[], slug: string): ModelInfo {
  const name = unprefixed(slug);
  // Among other makers' names, a longer one is another model.
  const describes = (model: ModelInfo) =>
    model.unlisted
      ? [slug, undated(slug)].includes(model.slug)
      : slug.startsWith(model.slug) || name.startsWith(model.slug);
  const [known] = catalog.filter(describes).sort((a, b) => b.slug.length - a.slug.length);
  return known ? { ...known, slug } : { ...v.parse(ModelSchema, { slug }), unlisted: true };
}

/** A GPT from this generation on is OpenAI's whoever serves it. Older ones reach gateways in the plain form. */
const CURRENT_GENERATION = 6;

const ASSUMED = {
  unlisted: false,
  isAssumed: true,
  web_search_tool_type: "text",
  multi_agent_reasoning_effort: "high",
};

/** `openai_base_url` may name a gateway to OpenAI or a local server, so there only the model's name can tell. */
function isOpenAiModel(slug: string, { model_provider, openai_base_url }: Settings): boolean {
  const generation = Number(slug.match(/^(?:[\w-]+\/|openai\.)?gpt-(\d)\b/)?.[1] ?? 0);
  if (generation >= CURRENT_GENERATION) return true;
  return model_provider === "openai" && (!openai_base_url || generation > 0);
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
  if (model.unlisted && !model.isWindowKnown && isOpenAiModel(slug, settings)) Object.assign(model, ASSUMED);
  if (settings.model_context_window) model.isWindowKnown = true;
  const wanted = settings.model_context_window ?? model.context_window;
  return { ...model, context_window: Math.min(wanted, model.max_context_window ?? wanted) };
}

/** From this size on, the full prompt and the tools for sub-agents and goals take a small share of the context. */
const ROOMY_WINDOW = 64_000;

/** A model whose context is small, or of unknown size, gets the short prompt and fewer tools. */
export function hasLittleRoom({ unlisted = false, isWindowKnown, context_window }: ModelInfo): boolean {
  return unlisted && !(isWindowKnown && context_window >= ROOMY_WINDOW);
}

/** The part of the context window that a conversation can use. */
export function usableContext(model: ModelInfo): number {
  return Math.floor((model.context_window * model.effective_context_window_percent) / 100);
}

export function modelWarnings({ isAssumed, slug, context_window }: ModelInfo): string[] {
  if (!isAssumed) return [];
  const assumed = `so it gets the standard tools without Code Mode, and a context of ${context_window} tokens`;
  return [`${slug} is not in the catalogue of models, ${assumed}. Check the name, or run \`codex update\`.`];
}
