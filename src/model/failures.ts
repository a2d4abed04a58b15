// What went wrong with a model request, in words for a person, and whether trying again can help.

import * as v from "valibot";
import { codeOf, messageOf, UserError } from "../host/errors.ts";
import { waitAskedBy } from "../host/http.ts";
import { maybe, parseJsonAs } from "../host/lenient.ts";
import type { TokenUsage } from "../protocol/items.ts";

export type FailureKind =
  | "fatal"
  /** The conversation does not fit the model's context. */
  | "overflow"
  /** The reply reached the limit on its length. */
  | "outputLimit"
  /** Nothing answered. */
  | "unreachable"
  /** The server answered 5xx. */
  | "server"
  /** Another transient failure, such as a cut stream or a rate limit. */
  | "stream";

export class ModelFailure extends UserError {
  /** The HTTP status and the error code, where the server gave them. */
  status?: number;
  code?: string;
  /** The server's names for the error: its code and its type. */
  codes: string[] = [];
  /** The server's own words, if the failure is its answer. */
  reason = "";
  isOutOfQuota = false;
  /** When the quota returns, in seconds since 1970. */
  resetsAt?: number;
  /** What a reply that was cut short is billed for. */
  usage?: TokenUsage;

  constructor(
    readonly kind: FailureKind,
    message: string,
    /** How long the server asked us to wait. */
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

const lenientText = maybe(v.string());
const Details = v.object({
  message: lenientText,
  code: lenientText,
  type: lenientText,
  resets_at: maybe(v.number()),
});
type Details = v.InferOutput<typeof Details>;

const OUT_OF_QUOTA = [
  "usage_limit_reached",
  "insufficient_quota",
  "credit_balance_exhausted",
  "usage_not_included",
  "billing_error",
];
/** An API key, a project and an organisation each have a code of their own. */
const OVER_LIMIT = /(spend|usage)_limit_exceeded$/;
const REFUSED = ["invalid_prompt", "cyber_policy", "bio_policy", "misalignment_policy_violation"];
const OVERFLOWED = ["context_length_exceeded", "exceed_context_size_error"];
/** Most servers have no error code for overflow, and each has its own words. */
const OVERFLOW_WORDS = [
  /maximum (context|prompt) length|context length of only/i,
  /(exceed\w*|greater than|longer than) .{0,30}context (length|size|window|limit)/i,
  /context (length|size|window) .{0,12}exceed/i,
  /(prompt|input) (is )?too long|input token count .* exceeds/i,
  /exceeded model token limit|prompt exceeds max length|range of input length/i,
];
const MAX_MESSAGE = 1000;
/** A shorter key, such as `x` or `none`, is a placeholder for a server that wants no key. */
const SHORTEST_SECRET = 8;

const JsonText = v.pipe(v.string(), v.parseJson());
/** Gemini puts its error in a list. */
const Listed = v.tuple([v.object({ error: v.unknown() })]);
/** OpenRouter passes on the error of the provider behind it. */
const Relayed = v.object({ metadata: v.object({ raw: v.union([JsonText, v.unknown()]) }) });
/** Mistral's message may be a table. */
const Nested = v.object({ message: v.looseObject({}) });
/** A server that validates with Pydantic lists the fields at fault, and quotes their values, which are left out here. */
const InvalidFields = v.pipe(v.array(v.object({ loc: v.array(v.unknown()), msg: v.string() })), v.nonEmpty());

/** Servers put the details under `error` or `detail`, or at the top, as an object or as plain text. */
function detailsOf(body: unknown): Details {
  if (typeof body === "string") return { message: body.trim() };
  if (typeof body !== "object" || body === null) return {};
  if ("error" in body && body.error) return detailsOf(body.error);
  if ("detail" in body && body.detail) return detailsOf(body.detail);
  if (v.is(Listed, body)) return detailsOf(body[0]);
  if (v.is(Nested, body)) return detailsOf(body.message);
  if (v.is(InvalidFields, body)) return { message: body.map(({ loc, msg }) => `${loc.join(".")}: ${msg}`).join("; ") };
  const details = v.parse(Details, { ...body });
  const relayed = v.safeParse(Relayed, body);
  const cause = relayed.success ? detailsOf(relayed.output.metadata.raw) : {};
  if (cause.message) return { ...cause, message: [details.message, cause.message].filter(Boolean).join(": ") };
  return { ...details, message: details.message ?? details.code ?? details.type ?? JSON.stringify(body) };
}

function waitNamedIn(message = ""): number | undefined {
  const [, hours = 0, minutes = 0, amount, unit] =
    message.match(/(?:try again|retry) in (?:(\d+)h)?(?:(\d+)m)?([\d.]+) *(ms|s)/i) ?? [];
  if (!amount) return undefined;
  return (Number(hours) * 60 + Number(minutes)) * 60_000 + Number(amount) * (unit === "ms" ? 1 : 1000);
}

function classify(lead: string, details: Details, otherwise: FailureKind, retryAfterMs?: number): ModelFailure {
  const codes = [details.code, details.type].filter((code) => code !== undefined);
  const is = (wanted: string[]) => codes.some((code) => wanted.includes(code));
  const reason = details.message?.slice(0, MAX_MESSAGE) ?? "";
  const message = reason ? `${lead}: ${reason}` : lead;
  if (is(OVERFLOWED) || OVERFLOW_WORDS.some((words) => words.test(details.message ?? ""))) {
    return new ModelFailure("overflow", message);
  }
  if (is(OUT_OF_QUOTA) || codes.some((code) => OVER_LIMIT.test(code))) {
    const resets = details.resets_at ? ` (it resets at ${new Date(details.resets_at * 1000).toString()})` : "";
    return Object.assign(new ModelFailure("fatal", message + resets), {
      codes,
      isOutOfQuota: true,
      resetsAt: details.resets_at,
    });
  }
  const waitMs = retryAfterMs ?? waitNamedIn(details.message);
  return Object.assign(new ModelFailure(is(REFUSED) ? "fatal" : otherwise, message, waitMs), { codes, reason });
}

/** Describes a `response.failed` or `error` event. */
export function streamFailure(error: unknown): ModelFailure {
  const details = detailsOf(error);
  // Overload is worth another try as an HTTP status, but within a stream it is the service's last word.
  return classify("The model failed", details, details.code === "server_is_overloaded" ? "fatal" : "stream");
}

function kindOfStatus(status: number): FailureKind {
  if (status >= 500) return "server";
  if (status === 413) return "overflow";
  return [401, 403, 404, 408, 429].includes(status) ? "stream" : "fatal";
}

export function httpFailure(
  { status, headers }: Pick<Response, "status" | "headers">,
  body: string,
  url: URL,
): ModelFailure {
  const lead = `HTTP ${status} from ${url.origin}${url.pathname}`;
  if (status >= 300 && status < 400) {
    return new ModelFailure("fatal", `${lead}: redirects are not followed. Set base_url to the final address.`);
  }
  const details = detailsOf(parseJsonAs(v.unknown(), body) ?? body);
  // OAuth gives its code in place of a message.
  return Object.assign(classify(lead, details, kindOfStatus(status), waitAskedBy(headers)), {
    status,
    code: details.code ?? details.message,
  });
}

/** The namespace of the tool, if the service has refused the request because a reserved tool's schema is not its own. */
export function refusedNamespace(error: unknown): string | undefined {
  if (!(error instanceof ModelFailure && error.status === 400)) return undefined;
  return error.message.match(/'([\w-]+)(?:\.[\w-]+)?' is reserved/)?.[1];
}

export function transportFailure(error: unknown, url: URL, wasAnswered: boolean): ModelFailure {
  // Bun's messages end in advice for programmers, and may quote the whole URL.
  const cause = codeOf(error) ?? messageOf(error);
  if (/CERT|UNABLE_TO_VERIFY/.test(cause)) {
    const advice = "If it uses a private authority, set CODEX_CA_CERTIFICATE to that authority's PEM file.";
    return new ModelFailure("fatal", `The certificate of ${url.origin} is not trusted (${cause}). ${advice}`);
  }
  if (wasAnswered) return new ModelFailure("stream", `The connection to ${url.origin} broke (${cause})`);
  return new ModelFailure("unreachable", `Cannot reach ${url.origin} (${cause})`);
}

/** Some servers echo the secret that they reject. A long one is also known by its start, in case the echo was cut. */
export function withoutSecrets(text: string, secrets: (string | undefined)[]): string {
  return secrets.reduce<string>((rest, secret) => {
    if (!secret || secret.length < SHORTEST_SECRET) return rest;
    const cut = new RegExp(`${RegExp.escape(secret.slice(0, 24))}[\\w.-]*`, "g");
    return rest.replaceAll(secret, "[key]").replace(cut, "[key]");
  }, text);
}
