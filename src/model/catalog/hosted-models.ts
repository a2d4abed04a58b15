// The models of the hosted providers, as `npm run catalog` last wrote them. Only the chosen provider's are loaded.
import * as v from "valibot";
import { HOSTED_PROVIDERS, type HostedId } from "../hosted-providers.ts";
import type { ModelInfo } from "./catalog.ts";
import { ModelSchema } from "./model-schema.ts";
import { type Price, type Prices, undated, unprefixed } from "./prices.ts";

export interface HostedModel {
  id: string;
  name: string;
  window: number;
  output?: number;
  seesImages: boolean;
  efforts: string[];
  price?: Price;
}

const DATA: Record<HostedId, () => Promise<{ default: HostedModel[] }>> = {
  anthropic: () => import("./data/anthropic.json"),
  gemini: () => import("./data/gemini.json"),
  openrouter: () => import("./data/openrouter.json"),
  deepseek: () => import("./data/deepseek.json"),
  mistral: () => import("./data/mistral.json"),
  groq: () => import("./data/groq.json"),
  xai: () => import("./data/xai.json"),
  moonshot: () => import("./data/moonshot.json"),
  zai: () => import("./data/zai.json"),
};

/** Whose model a name stands for. */
const MAKERS: [RegExp, HostedId][] = [
  [/^claude/, "anthropic"],
  [/^gemini/, "gemini"],
  [/^deepseek/, "deepseek"],
  [/^grok/, "xai"],
  [/^kimi/, "moonshot"],
  [/^glm/, "zai"],
  [/^[a-z]+tral-/, "mistral"],
];

const DEFAULTS = v.parse(ModelSchema, { slug: "" });

function infoOf({ id, name, window, output, seesImages, efforts }: HostedModel): ModelInfo {
  return {
    ...DEFAULTS,
    slug: id,
    display_name: name,
    context_window: window,
    max_output_tokens: output,
    input_modalities: seesImages ? ["text", "image"] : ["text"],
    supported_reasoning_levels: efforts.map((effort) => ({ effort })),
    takesNoEffort: efforts.length === 0,
    unlisted: true,
    isWindowKnown: true,
  };
}

/** The default model comes first. */
export async function hostedModels(provider: HostedId): Promise<{ catalog: ModelInfo[]; prices: Prices }> {
  const { default: models } = await DATA[provider]();
  const isDefault = ({ id }: HostedModel) => Number(id === HOSTED_PROVIDERS[provider].defaultModel);
  return {
    catalog: models.toSorted((a, b) => isDefault(b) - isDefault(a)).map(infoOf),
    prices: Object.fromEntries(models.map(({ id, price }) => [id, price])),
  };
}

/** What its maker says of a model that a gateway serves. */
export async function makersModel(slug: string): Promise<ModelInfo | undefined> {
  const name = undated(unprefixed(slug));
  const maker = MAKERS.find(([pattern]) => pattern.test(name))?.[1];
  const model = maker && (await DATA[maker]()).default.find(({ id }) => id === name);
  return model && infoOf(model);
}
