// What a provider's refusal reveals of its quirks, and so how the request can be changed to suit it.
import type { ModelFailure } from "../failures.ts";
import { imagesIn } from "../history.ts";
import type { Provider } from "../providers.ts";
import { fingerprint } from "./adapt.ts";
import type { Quirks } from "./quirks.ts";
import { maxOutputTokens } from "./request-parts.ts";
import type { Prompt } from "./wire.ts";

/** The request that was refused. */
interface Refused {
  prompt: Prompt;
  quirks: Quirks;
  /** The provider's own words. */
  reason: string;
}

interface Remedy {
  /** The wires that the remedy is for. Without this, it is for all. */
  wires?: Provider["wire_api"][];
  /** The refusal must match every pattern. */
  words: RegExp[];
  /** An HTTP status that calls for the remedy whatever the words. */
  status?: number;
  change: Quirks | ((refused: Refused) => Quirks | undefined);
  /** What the person is told, if the remedy costs them something. */
  warning?: string;
}

const UNSUPPORTED =
  /not (\w+ )?(support|permit|allow|accept|enabled)|n't support|unsupported|unknown (variant|field|name|param)|unrecognized|type is unavailable|forbidden|only supported|no endpoints/i;
const IMAGE = /\bimage|\bvision\b|multi-?modal/i;
const OUTPUT_SCHEMA_WARNING = "The provider cannot enforce the output schema, so the model is only asked to follow it.";
const SMALLEST_OUTPUT_LIMIT = 1024;

function refusing({ quirks }: Refused, values: unknown[]): Quirks | undefined {
  if (values.length === 0) return undefined;
  return { refusedValues: new Set([...(quirks.refusedValues ?? []), ...values.map(fingerprint)]) };
}

/** The newest image is the one that the model is working on, so it is the last to go. */
function dropImages(refused: Refused): Quirks | undefined {
  const images = [...new Set(imagesIn(refused.prompt.history))];
  return refusing(refused, images.length > 1 ? images.slice(0, -1) : images);
}

function dropSignatures(refused: Refused): Quirks | undefined {
  const signatures = refused.prompt.history.flatMap((item) => ("provider_data" in item && item.provider_data) || []);
  return refusing(refused, signatures);
}

function dropOutputSchema(refused: Refused): Quirks | undefined {
  const { outputSchema } = refused.prompt;
  return outputSchema && refusing(refused, [outputSchema]);
}

/** The largest number in the text that lies in the range. */
function limitNamedIn(text: string, least: number, below: number): number | undefined {
  const numbers = (text.match(/(?<![\w.-])\d+\b/g) ?? []).map(Number).filter((n) => n >= least && n < below);
  return numbers.length > 0 ? Math.max(...numbers) : undefined;
}

function lowerOutputLimit({ prompt, quirks, reason }: Refused): Quirks | undefined {
  const sent = maxOutputTokens(prompt.model, quirks);
  const limit = limitNamedIn(reason, SMALLEST_OUTPUT_LIMIT, sent) ?? Math.floor(sent / 2);
  return limit >= SMALLEST_OUTPUT_LIMIT ? { maxOutputTokens: limit } : undefined;
}

function lowerToolLimit({ prompt, reason }: Refused): Quirks | undefined {
  const maxTools = limitNamedIn(reason, 8, prompt.tools.length);
  return maxTools ? { maxTools } : undefined;
}

const REMEDIES: Remedy[] = [
  {
    words: [IMAGE, UNSUPPORTED, /^(?!.*image (format|type))/is],
    change: ({ prompt }) => (imagesIn(prompt.history).length > 0 ? { refusesImages: true } : undefined),
    warning: "The model takes no images, so the thread goes on without them.",
  },
  {
    words: [/\bimage|\bvision\b|multi-?modal|content\W+must be a string/i],
    status: 413,
    change: dropImages,
    warning: "The provider refused the request with its images, so the model no longer sees some or all of them.",
  },
  { wires: ["chat"], words: [/stream_options/], change: { refusesStreamOptions: true } },
  {
    wires: ["chat"],
    words: [/reasoning_content/, /missing|passed back|required/i],
    change: { needsReasoningContent: true },
  },
  { wires: ["chat"], words: [/reasoning(_content)?\b(?!.effort)/, UNSUPPORTED], change: { refusesReasoning: true } },
  {
    wires: ["chat"],
    words: [/role 'user' after role 'tool'|expected last role|roles must alternate/i],
    change: { needsStrictRoleOrder: true },
  },
  {
    wires: ["chat"],
    words: [/tool.?call.?ids?\b/i, /length|too long|alphanumeric/i],
    change: { needsShortCallIds: true },
  },
  { wires: ["chat"], words: [/thought.?signature/i, /missing/i], change: { needsCallSignatures: true } },
  { wires: ["chat"], words: [/\btools\b/, /maximum|at most|too (many|long)/i], change: lowerToolLimit },
  {
    wires: ["chat"],
    words: [/response_format|json_schema/, UNSUPPORTED],
    change: dropOutputSchema,
    warning: OUTPUT_SCHEMA_WARNING,
  },
  {
    wires: ["anthropic"],
    words: [/output_config\.format|output.format|output_config\W+extra/i],
    change: dropOutputSchema,
    warning: OUTPUT_SCHEMA_WARNING,
  },
  { wires: ["anthropic"], words: [/max_tokens/], change: lowerOutputLimit },
  {
    wires: ["anthropic"],
    words: [/adaptive|thinking\.type/, /not (\w+ )?support|does not match/i],
    change: ({ quirks }) => ({ thinking: quirks.thinking === "adaptive" ? "budget" : "adaptive" }),
  },
  { wires: ["anthropic"], words: [/thinking/, UNSUPPORTED], change: { thinking: "none" } },
  {
    wires: ["chat", "anthropic"],
    words: [/signature|thinking`? block|reasoning_details|extra_content/i],
    change: dropSignatures,
  },
  { wires: ["chat", "anthropic"], words: [/cache_control/], change: { refusesCacheControl: true } },
  { wires: ["chat", "anthropic"], words: [/effort/i], change: { refusesEffortAboveHigh: true } },
  {
    wires: ["chat", "anthropic"],
    words: [/effort|output_config\W+extra/i, UNSUPPORTED],
    change: { refusesEffort: true },
    warning: "The model does not take this reasoning effort, so it uses its own.",
  },
];

/** The quirks that might explain a failure, the likeliest first. */
export function* remediesFor(
  { kind, status, reason }: ModelFailure,
  wire: Provider["wire_api"],
  prompt: Prompt,
  quirks: Quirks,
): Generator<{ quirks: Quirks; warning?: string }> {
  // Gateways and local servers also refuse with a 404, with a 500 or within the stream, which may as well be an outage.
  if (kind !== "fatal" && status !== 413 && !UNSUPPORTED.test(reason) && !/invalid/i.test(reason)) return;
  for (const { wires, words, change, warning, ...remedy } of REMEDIES) {
    if (wires && !wires.includes(wire)) continue;
    if (!(status && status === remedy.status) && !words.every((pattern) => pattern.test(reason))) continue;
    const changed = typeof change === "function" ? change({ prompt, quirks, reason }) : change;
    if (changed) yield { quirks: { ...quirks, ...changed }, warning };
  }
}
