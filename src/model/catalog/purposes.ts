// What a model is for, in a few words, where its catalogue does not say. Makers name their models by size.
import type { ModelInfo } from "./catalog.ts";

const HARDEST = "For the hardest work";
const EVERYDAY = "For everyday coding";
const QUICK = "Quick and cheap, for simple tasks";

/** The first pattern that matches the name decides. */
const PURPOSES: [RegExp, string][] = [
  [/daybreak|cyber/, "For security work"],
  [/safeguard|auto-review/, "For judging requests"],
  [/deep-research/, "For long research"],
  [/robotics/, "For robots"],
  [/voxtral/, "For speech"],
  [/codestral/, "For completing code"],
  [/highspeed/, "The same model, faster and dearer"],
  [/^openrouter\//, "Picks a model for each request"],
  [/\b(luna|haiku|lite|mini|nano|small|ministral|gemma|oss-20b)\b/, QUICK],
  [/\bgemini\b.*\bflash\b/, EVERYDAY],
  [/\bflash\b/, QUICK],
  [/\bterra\b/, "Thrifty, and good with images"],
  [/\b(astra|fable|mythos|opus|pro|large|magistral)\b/, HARDEST],
  [/\b(sol|sonnet|medium|code|coder|codex|grok|glm|kimi|oss-120b)\b/, EVERYDAY],
];

export function purposeOf({ slug, description, upgrade, isWindowKnown }: ModelInfo): string | null {
  if (description) return description;
  if (upgrade) return `Older; ${upgrade.model} takes its place`;
  return PURPOSES.find(([pattern]) => pattern.test(slug))?.[1] ?? (isWindowKnown ? "For general work" : null);
}
