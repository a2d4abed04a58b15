// What a request costs at a model's list price.
import type { TokenUsage } from "../../protocol/items.ts";

/** US dollars for a million tokens. Without a rate of their own, tokens of the cache cost what other input does. */
export interface Rates {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export interface Price extends Rates {
  /** The rates of a whole request whose input is longer than `above`, in rising order. */
  tiers?: (Rates & { above: number })[];
}

export type Prices = Record<string, Price | undefined>;

/** A dated name, such as `gpt-5.5-2026-04-01`, means the same model as the name without its date. */
export const undated = (slug: string): string => slug.replace(/-20\d\d-?\d\d-?\d\d$/, "");

/** A gateway's prefix, as in `openai/gpt-5.5`, does not make another model either. */
export const unprefixed = (slug: string): string => slug.replace(/^[\w-]+\//, "");

export function priceOf(prices: Prices, slug: string): Price | undefined {
  const name = [slug, undated(slug)].find((each) => Object.hasOwn(prices, each));
  return name === undefined ? undefined : prices[name];
}

export function withCost(usage: TokenUsage, price: Price | undefined): TokenUsage {
  if (!price) return usage;
  const { inputTokens, cachedInputTokens: read, cacheWriteInputTokens: written, outputTokens, totalTokens } = usage;
  const rates = price.tiers?.findLast(({ above }) => inputTokens > above) ?? price;
  const { input, output, cacheRead = input, cacheWrite = input } = rates;
  const fresh = Math.max(0, inputTokens - read - written);
  // Some providers count thinking in the total, and not in the output.
  const generated = Math.max(outputTokens, totalTokens - inputTokens);
  const usd = (fresh * input + read * cacheRead + written * cacheWrite + generated * output) / 1e6;
  return { ...usage, cost: { usd, tokens: totalTokens } };
}
