// Queries a provider about the models that it serves.

import * as v from "valibot";
import { maybe } from "../host/lenient.ts";
import type { Connection } from "./connection.ts";
import { ModelFailure } from "./failures.ts";
import { callJson, type JsonCall, sendJson } from "./json-call.ts";
import type { Provider } from "./providers.ts";

const QUERY_TIME_LIMIT_MS = 3000;

export const windowSize = maybe(v.pipe(v.number(), v.integer(), v.minValue(1)));

/** OpenRouter gives US dollars for one token, as text. A router's price is negative, since it depends on the route. */
const rate = v.pipe(
  v.string(),
  v.decimal(),
  v.transform((text) => Number(text) * 1e6),
  v.minValue(0),
);

const Listed = v.object({
  // Gemini lists its models under a prefix that requests leave out.
  id: v.pipe(
    v.string(),
    v.transform((id) => id.replace(/^models\/(?=gem|deep-research)/, "")),
  ),
  owned_by: v.fallback(v.string(), ""),
  // These are the names that vLLM, OpenRouter, Groq, Mistral and Anthropic give the context size.
  max_model_len: windowSize,
  context_length: windowSize,
  context_window: windowSize,
  max_context_length: windowSize,
  max_input_tokens: windowSize,
  // These are the names that Groq, Anthropic and OpenRouter give the output limit.
  max_completion_tokens: windowSize,
  max_tokens: windowSize,
  top_provider: maybe(v.object({ max_completion_tokens: windowSize })),
  architecture: maybe(v.object({ input_modalities: v.array(v.string()) })),
  capabilities: maybe(v.object({ vision: maybe(v.boolean()), function_calling: maybe(v.boolean()) })),
  supported_parameters: maybe(v.array(v.string())),
  pricing: maybe(
    v.object({ prompt: rate, completion: rate, input_cache_read: maybe(rate), input_cache_write: maybe(rate) }),
  ),
});

export type ListedModel = v.InferOutput<typeof Listed>;

interface QueryOptions {
  body?: object;
  signal?: AbortSignal;
  /** Whether an unreachable server throws, so that the caller can wait for it. */
  mustAnswer?: boolean;
}

/** Paths are relative to the base URL. The local servers' own APIs lie beside it, under `../`. */
export class Server {
  readonly provider: Provider;

  constructor(private readonly connection: Connection) {
    this.provider = connection.provider;
  }

  /** A request with a body is a POST. Any status but success throws. */
  async request(path: string, signal: AbortSignal, body?: object): Promise<Response> {
    return sendJson(this.connection.caller, await this.prepare(path, signal, body), signal);
  }

  /** Resolves to undefined on a failure, which the next model request will report. */
  async query<T>(
    path: string,
    schema: v.GenericSchema<unknown, T>,
    options: QueryOptions = {},
  ): Promise<T | undefined> {
    const { body, signal, mustAnswer } = options;
    const limit = AbortSignal.any([AbortSignal.timeout(QUERY_TIME_LIMIT_MS), ...(signal ? [signal] : [])]);
    try {
      return (await callJson(this.connection.caller, await this.prepare(path, limit, body), schema)).value;
    } catch (error) {
      if (mustAnswer && error instanceof ModelFailure && error.kind === "unreachable") throw error;
      return undefined;
    }
  }

  /** Lists the served models, without embedding models. */
  async models(options?: QueryOptions): Promise<ListedModel[] | undefined> {
    // An Ollama without models lists `null`.
    const listing = await this.query("models", v.object({ data: v.nullable(v.array(Listed), []) }), options);
    return listing?.data.filter(({ id }) => !/embed/i.test(id));
  }

  private async prepare(path: string, signal: AbortSignal, body?: object): Promise<JsonCall> {
    const { connection } = this;
    const access = await connection.credentials.access(signal);
    return connection.authorize({ url: connection.url(path, access), body, signal }, access);
  }
}
