// Tokens and their estimated cost, in the words that the chat and `exec` share.
import type { TokenUsage } from "../protocol/items.ts";

/** A thread may also hold tokens that a plan paid for, or whose price is unknown. The text then says so. */
export function describeCost(usage: TokenUsage | undefined, earlier?: TokenUsage): string | undefined {
  const since = (count: (of: TokenUsage | undefined) => number | undefined) =>
    (count(usage) ?? 0) - (count(earlier) ?? 0);
  const pricedTokens = since((of) => of?.cost?.tokens);
  if (pricedTokens <= 0) return undefined;
  const usd = since((of) => of?.cost?.usd);
  const amount = `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
  const share = Math.floor((100 * pricedTokens) / since((of) => of?.totalTokens));
  return share < 100 ? `${amount} for ${share}% of the tokens` : amount;
}

/** The share of the input that was read from the provider's cache. */
export function describeCacheShare(usage: TokenUsage | undefined, earlier?: TokenUsage): string | undefined {
  const cached = (usage?.cachedInputTokens ?? 0) - (earlier?.cachedInputTokens ?? 0);
  const input = (usage?.inputTokens ?? 0) - (earlier?.inputTokens ?? 0);
  return cached > 0 && input > 0 ? `${Math.floor((100 * cached) / input)}% cached` : undefined;
}
