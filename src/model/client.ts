// One attempt at one model request. It ends with a `completed` event or throws, and never waits without limit.
import { createParser } from "eventsource-parser";
import type { Config } from "../config/config.ts";
import { UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import { httpRequest } from "../host/http.ts";
import { VERSION } from "../host/identity.ts";
import { type Credentials, credentialsFor } from "./credentials.ts";
import { httpFailure, ModelFailure, transportFailure } from "./failures.ts";
import { chooseProvider, endpoint, type Provider, providerHeaders } from "./providers.ts";
import { Server } from "./server.ts";
import { checkPromptFits } from "./window.ts";
import type { ModelEvent, Prompt } from "./wire.ts";
import { WIRES } from "./wires.ts";

/** Anything shorter is a stand-in for a server that wants no key, such as `x` or `none`. */
const SHORTEST_SECRET = 8;

/** The data of each server-sent event. `onBytes` hears of everything that arrives, keep-alive comments too. */
async function* eventData(response: Response, onBytes: () => void): AsyncGenerator<string> {
  const ready: string[] = [];
  const parser = createParser({ onEvent: (event) => ready.push(event.data) });
  const decoder = new TextDecoder();
  for await (const chunk of response.body ?? []) {
    onBytes();
    parser.feed(decoder.decode(chunk, { stream: true }));
    yield* ready.splice(0);
  }
  // Some servers close without ending their last event. One that was cut is not JSON, and is ignored.
  parser.feed("\n\n");
  yield* ready;
}

export class ModelClient {
  readonly provider: Provider;
  readonly server: Server;
  private readonly credentials: Credentials;

  constructor(
    private readonly host: Host,
    private readonly config: Config,
    private readonly originator: string,
  ) {
    this.provider = chooseProvider(config.settings, host.env);
    this.credentials = credentialsFor(this.provider, host);
    this.server = new Server(this.provider, this.credentials, host.env);
  }

  /** `onSent` is the moment to start slow work that the reply will need: the model is busy from then on. */
  async *stream(prompt: Prompt, signal: AbortSignal, onSent?: () => void): AsyncGenerator<ModelEvent> {
    checkPromptFits(prompt);
    const wire = WIRES[this.provider.wire_api];
    const url = endpoint(this.provider, wire.path);
    const token = await this.credentials.token();
    const headers = this.headers(prompt, token);
    const body = JSON.stringify(wire.body(prompt, this.config));
    const idleMs = this.provider.stream_idle_timeout_ms;
    const connection = new AbortController();
    const idle = setTimeout(() => connection.abort(), idleMs);
    let response: Response | undefined;
    try {
      const request = { headers, body, signal: AbortSignal.any([signal, connection.signal]) };
      const pending = httpRequest(url, { method: "POST", ...request }, this.host.env);
      if (onSent) setTimeout(onSent, 1);
      response = await pending;
      if (response.status === 401) this.credentials.rejected?.();
      if (!response.ok) throw httpFailure(response, await response.text(), url);
      for await (const event of wire.read(
        eventData(response, () => idle.refresh()),
        prompt.model,
      )) {
        yield event;
        if (event.type === "completed") return;
      }
      const type = response.headers.get("content-type") ?? "";
      const hint = type.startsWith("text/event-stream") ? "" : `; it sent ${type || "untyped data"}, so check base_url`;
      throw new ModelFailure("stream", `${url.origin} closed the stream before the reply was complete${hint}`);
    } catch (error) {
      signal.throwIfAborted();
      // Some servers echo the key that they reject.
      if (token && token.length >= SHORTEST_SECRET && error instanceof ModelFailure) {
        error.message = error.message.replaceAll(token, "[key]");
      }
      if (error instanceof UserError) throw error;
      if (connection.signal.aborted) {
        throw new ModelFailure("stream", `${url.origin} sent nothing for ${idleMs / 1000} s (stream_idle_timeout_ms)`);
      }
      throw transportFailure(error, url, response !== undefined);
    } finally {
      clearTimeout(idle);
      connection.abort();
    }
  }

  private headers({ model, threadId, turnId, window, purpose }: Prompt, token?: string): Record<string, string> {
    const ids = { session_id: threadId, thread_id: threadId, turn_id: turnId };
    return {
      accept: "text/event-stream",
      "content-type": "application/json",
      originator: this.originator,
      "user-agent": `${this.originator}/${VERSION} (${this.host.platform}; x86_64) codEx`,
      "session-id": threadId,
      "thread-id": threadId,
      "x-client-request-id": threadId,
      "x-codex-window-id": `${threadId}:${window}`,
      "x-codex-turn-metadata": JSON.stringify({ ...ids, request_kind: purpose }),
      ...(model.use_responses_lite && { "x-openai-internal-codex-responses-lite": "true" }),
      ...providerHeaders(this.provider, this.host.env),
      ...(token && { authorization: `Bearer ${token}` }),
    };
  }
}
