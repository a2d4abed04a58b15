// Queries a provider about the models that it serves.

import * as v from "valibot";
import { maybe } from "../host/lenient.ts";
import { secretsOf } from "./auth/access.ts";
import type { Connection } from "./connection.ts";
import { ModelFailure } from "./failures.ts";
import { callJson, type JsonCall, sendJson } from "./json-call.ts";
import type { Provider } from "./providers.ts";

const QUERY_TIME_LIMIT_MS = 3000;

export const windowSize = maybe(v.pipe(v.number(), v.integer(), v.minValue(1)));

const Listed = v.object({
  id: v.string(),
  owned_by: v.fallback(v.string(), ""),
  // These are the names that vLLM, OpenRouter, Groq and Mistral give the context size.
  max_model_len: windowSize,
  context_length: windowSize,
  context_window: windowSize,
  max_context_length: windowSize,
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
    return {
      url: connection.url(path, access),
      headers: connection.headers(access),
      body,
      secrets: secretsOf(access),
      sign: access.sign,
      signal,
    };
  }
}
