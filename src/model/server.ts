// Requests to a provider other than for a reply: what it serves, and how.

import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import { bodyOf, httpRequest } from "../host/http.ts";
import { maybe } from "../host/lenient.ts";
import type { Connection } from "./connection.ts";
import { httpFailure, ModelFailure, transportFailure, withoutSecrets } from "./failures.ts";
import type { Provider } from "./providers.ts";
import { requestJson } from "./wires/request-json.ts";

const PATIENCE_MS = 3000;

export const windowSize = maybe(v.pipe(v.number(), v.integer(), v.minValue(1)));

const Listed = v.object({
  id: v.string(),
  owned_by: v.fallback(v.string(), ""),
  // By the names of vLLM, OpenRouter, Groq and Mistral.
  max_model_len: windowSize,
  context_length: windowSize,
  context_window: windowSize,
  max_context_length: windowSize,
});

export type ListedModel = v.InferOutput<typeof Listed>;

interface Question {
  body?: object;
  signal?: AbortSignal;
  /** Throw if nothing is there, so that the caller can wait for it. */
  mustAnswer?: boolean;
}

/** Paths are relative to the base URL. The local servers' own APIs lie beside it, under `../`. */
export class Server {
  readonly provider: Provider;

  constructor(private readonly connection: Connection) {
    this.provider = connection.provider;
  }

  /** With a body, it is a POST. Anything but success throws. */
  async request(path: string, signal: AbortSignal, body?: object): Promise<Response> {
    const { connection } = this;
    const access = await connection.credentials.access(signal);
    const url = connection.url(path, access);
    const headers = { "content-type": "application/json", ...connection.headers(access) };
    const request = { method: body ? "POST" : "GET", headers, body: body && requestJson(body), signal } as const;
    const response = await httpRequest(url, request, connection.caller.host.env).catch((error: unknown) => {
      throw signal.aborted || error instanceof UserError ? error : transportFailure(error, url, false);
    });
    if (response.ok) return response;
    throw httpFailure(response, withoutSecrets(await bodyOf(response), [access.token]), url);
  }

  /** Undefined if the server does not tell. A request for a reply will report what is wrong with it. */
  async ask<T>(path: string, answer: v.GenericSchema<unknown, T>, question: Question = {}): Promise<T | undefined> {
    const { body, signal, mustAnswer } = question;
    const limit = AbortSignal.any([AbortSignal.timeout(PATIENCE_MS), ...(signal ? [signal] : [])]);
    try {
      return v.parse(answer, JSON.parse(await bodyOf(await this.request(path, limit, body))));
    } catch (error) {
      if (mustAnswer && error instanceof ModelFailure && error.kind === "unreachable") throw error;
      return undefined;
    }
  }

  /** Those that can converse. */
  async models(question?: Question): Promise<ListedModel[] | undefined> {
    // An Ollama without models lists `null`.
    const listing = await this.ask("models", v.object({ data: v.nullable(v.array(Listed), []) }), question);
    return listing?.data.filter(({ id }) => !/embed/i.test(id));
  }
}
