// The ways in which providers depart from the API that they speak. A quirk is recognised here by the provider's address
// or the model's name, or else it is learnt from a refusal, in refusals.ts.
import type { Provider } from "../providers.ts";

export interface Quirks {
  /** Every assistant message must have `reasoning_content`. */
  needsReasoningContent?: boolean;
  /** A user message may not follow a tool message, and an assistant message may not come last. */
  needsStrictRoleOrder?: boolean;
  /** A call's id must be nine letters or digits. */
  needsShortCallIds?: boolean;
  /** The first call of each reply must have a thought signature, even if another model made the call. */
  needsCallSignatures?: boolean;
  /** A Chat Completions prompt is cached only up to a `cache_control` mark. */
  needsCacheControl?: boolean;
  refusesCacheControl?: boolean;
  refusesStreamOptions?: boolean;
  /** An assistant message may not hold the reasoning that came with it. */
  refusesReasoning?: boolean;
  refusesEffort?: boolean;
  refusesEffortAboveHigh?: boolean;
  refusesImages?: boolean;
  maxTools?: number;
  maxOutputTokens?: number;
  /** How the Messages API is asked for thinking. The default is a budget of tokens. */
  thinking?: "adaptive" | "budget" | "none";
  /** The fingerprints of the images, signatures and output schemas that the provider has refused. */
  refusedValues?: ReadonlySet<string>;
}

interface KnownQuirks {
  host?: RegExp;
  model?: RegExp;
  quirks: Quirks;
}

/** A row applies if all that it names matches. A later row wins. */
const KNOWN: KnownQuirks[] = [
  { host: /^generativelanguage\.googleapis\.com$/, model: /gemini-(?![12]\.)/, quirks: { needsCallSignatures: true } },
  { host: /(^|\.)openrouter\.ai$/, model: /claude/, quirks: { needsCacheControl: true } },
  { model: /^~?anthropic\//, quirks: { needsCacheControl: true } },
  { host: /^api\.(deepseek\.com|moonshot\.(ai|cn)|kimi\.com)$/, quirks: { needsReasoningContent: true } },
  { model: /^(deepseek-(reasoner|v4)|kimi-)/, quirks: { needsReasoningContent: true } },
  { model: /(mi[sx]|magis|minis|codes|devs|pix)tral/, quirks: { needsStrictRoleOrder: true, needsShortCallIds: true } },
  {
    host: /\.mistral\.ai$/,
    quirks: { needsStrictRoleOrder: true, needsShortCallIds: true, refusesStreamOptions: true, refusesReasoning: true },
  },
  { host: /^api\.(groq|openai)\.com$/, quirks: { maxTools: 128 } },
  { model: /claude/, quirks: { thinking: "adaptive" } },
  { model: /claude-(3-7|\w+-4([-.][015])?(?![-.]\d\b))/, quirks: { thinking: "budget" } },
  { model: /claude-3-(?!7)/, quirks: { thinking: "none" } },
];

export function knownQuirks({ base_url }: Pick<Provider, "base_url">, slug: string): Quirks {
  const { hostname } = new URL(base_url);
  const rows = KNOWN.filter(
    ({ host, model }) => (host?.test(hostname) ?? true) && (model?.test(slug.toLowerCase()) ?? true),
  );
  return Object.assign({}, ...rows.map(({ quirks }) => quirks));
}
