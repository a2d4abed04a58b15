import type { TokenUsage } from "../protocol/items.ts";

export const NO_USAGE: TokenUsage = {
  inputTokens: 0,
  cachedInputTokens: 0,
  cacheWriteInputTokens: 0,
  outputTokens: 0,
  reasoningOutputTokens: 0,
  totalTokens: 0,
};

export function addUsage(a: TokenUsage, b: TokenUsage): TokenUsage {
  const sum = { ...a };
  for (const key of Object.keys(NO_USAGE) as Exclude<keyof TokenUsage, "cost">[]) sum[key] += b[key];
  if (b.cost) sum.cost = { usd: (a.cost?.usd ?? 0) + b.cost.usd, tokens: (a.cost?.tokens ?? 0) + b.cost.tokens };
  return sum;
}
