// One attempt at one model request. It ends with a `completed` event or throws, and never waits without limit.
import type { Config } from "../config/config.ts";
import { UserError } from "../host/errors.ts";
import { bodyOf, type HttpRequest, httpRequest, sizeGuard } from "../host/http.ts";
import type { Access } from "./auth/access.ts";
import type { RemoteCatalog } from "./catalog/remote-catalog.ts";
import type { Connection } from "./connection.ts";
import { httpFailure, ModelFailure, transportFailure, withoutSecrets } from "./failures.ts";
import { OllamaContextCheck } from "./local/ollama-context.ts";
import { checkPromptFits } from "./local/window.ts";
import type { Provider } from "./providers.ts";
import { limitsIn } from "./rate-limits.ts";
import { Server } from "./server.ts";
import { eventData } from "./wires/event-stream.ts";
import { WIRES } from "./wires/index.ts";
import { requestJson } from "./wires/request-json.ts";
import { serviceTier } from "./wires/request-parts.ts";
import type { ModelEvent, Prompt, Wire } from "./wires/wire.ts";

const TURN_STATE = "x-codex-turn-state";
/** How long the next request waits for the last one's connection. Opening another takes about as long. */
const DRAIN_WAIT_MS = 60;
const DRAIN_LIMIT_MS = 1000;

/** A gateway's prefix or a snapshot's date does not make another model. */
function isSameModel(a: string, b: string): boolean {
  const bare = (name: string) => name.toLowerCase().replace(/^[\w-]+\/|-\d{4}-\d\d-\d\d$/g, "");
  return bare(a) === bare(b);
}

export class ModelClient {
  readonly provider: Provider;
  readonly server: Server;
  private readonly ollamaContext: OllamaContextCheck;
  /** The first turn-state header of the turn. Sending it back keeps the turn on the same backend. */
  private turnState: { turnId: string; value: string } | undefined;
  private draining: Promise<void> | undefined;

  constructor(
    readonly connection: Connection,
    private readonly config: Config,
    private readonly catalog?: RemoteCatalog,
  ) {
    this.provider = connection.provider;
    this.server = new Server(connection);
    this.ollamaContext = new OllamaContextCheck(this.server);
  }

  /** `onSent` is the moment to start slow work that the reply will need: the model is busy from then on. */
  async *stream(prompt: Prompt, signal: AbortSignal, onSent?: () => void): AsyncGenerator<ModelEvent> {
    checkPromptFits(prompt);
    const noteTokens = prompt.model.cuts_prompts ? await this.ollamaContext.check(prompt, signal) : undefined;
    const { credentials, caller } = this.connection;
    const access = await this.connection.routedAccess(signal);
    const cookies = this.connection.cookiesFor(access);
    const wire = WIRES[this.provider.wire_api];
    const url = this.connection.url(wire.path, access);
    const { headers, body } = this.encode(wire, prompt, access);
    if (this.draining) await Promise.race([this.draining, Bun.sleep(DRAIN_WAIT_MS)]);
    signal.throwIfAborted();
    const idleMs = this.provider.stream_idle_timeout_ms;
    const connection = new AbortController();
    const abort = () => connection.abort();
    const idle = setTimeout(abort, idleMs);
    signal.addEventListener("abort", abort);
    let isComplete = false;
    let response: Response | undefined;
    try {
      const request = { headers: { ...cookies?.headerFor(url), ...headers }, body, signal: connection.signal };
      const pending = httpRequest(url, { method: "POST", ...request }, caller.host.env);
      if (onSent) setTimeout(onSent, 1);
      response = await pending;
      cookies?.keep(url, response.headers);
      const renewal = this.catalog?.renew(response.headers.get("x-models-etag"));
      yield* this.readHeaders(response.headers, prompt);
      if (!response.ok) {
        if (response.status === 401) credentials.rejected?.(access);
        // The failure may end the process, and a model that the cached catalogue still lists may be its cause.
        if (response.status === 400 || response.status === 404) await renewal;
        throw httpFailure(response, await bodyOf(response), url);
      }
      const guard = sizeGuard(response);
      const data = eventData(response.body?.values({ preventCancel: true }) ?? null, (chunk) => {
        guard(chunk);
        idle.refresh();
      });
      for await (const event of wire.read(data, prompt.model)) {
        if (event.type === "completed" && event.usage?.inputTokens) noteTokens?.(event.usage.inputTokens);
        isComplete = event.type === "completed";
        yield event;
        if (isComplete) return;
      }
      const type = response.headers.get("content-type") ?? "";
      const hint = type.startsWith("text/event-stream") ? "" : `; it sent ${type || "untyped data"}, so check base_url`;
      throw new ModelFailure("stream", `${url.origin} closed the stream before the reply was complete${hint}`);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ModelFailure) error.message = withoutSecrets(error.message, [access.token]);
      if (error instanceof UserError) throw error;
      if (connection.signal.aborted) {
        throw new ModelFailure("stream", `${url.origin} sent nothing for ${idleMs / 1000} s (stream_idle_timeout_ms)`);
      }
      throw transportFailure(error, url, response !== undefined);
    } finally {
      clearTimeout(idle);
      signal.removeEventListener("abort", abort);
      if (isComplete && response?.body) this.draining = this.drain(response.body, abort);
      else abort();
    }
  }

  /** A connection can be used again only once its response has ended, which may be a moment after the last event. */
  private async drain(body: ReadableStream, abort: () => void): Promise<void> {
    const limit = setTimeout(abort, DRAIN_LIMIT_MS).unref();
    await body.pipeTo(new WritableStream()).catch(abort);
    clearTimeout(limit);
    this.draining = undefined;
  }

  private encode(wire: Wire, prompt: Prompt, access: Access): Pick<HttpRequest, "headers" | "body"> {
    const body = requestJson(wire.body(prompt, this.config));
    const headers: Record<string, string> = {
      accept: "text/event-stream",
      "content-type": "application/json",
      ...wire.headers(prompt),
      ...(this.turnState?.turnId === prompt.turnId && { [TURN_STATE]: this.turnState.value }),
      ...this.connection.headers(access),
    };
    if (!access.isChatGpt || this.provider.id !== "openai") return { headers, body };
    const tier = serviceTier(prompt.model, this.config);
    headers["x-codex-routing-hint"] = `model=${prompt.model.slug}${tier ? `;tier=${tier}` : ""}`;
    if (!this.config.features.enable_request_compression) return { headers, body };
    return { headers: { ...headers, "content-encoding": "zstd" }, body: Bun.zstdCompressSync(body) };
  }

  private *readHeaders(headers: Headers, { turnId, model }: Prompt): Generator<ModelEvent> {
    const value = headers.get(TURN_STATE);
    if (value && this.turnState?.turnId !== turnId) this.turnState = { turnId, value };
    const served = headers.get("openai-model");
    if (served && !isSameModel(served, model.slug)) {
      yield { type: "warning", message: `The provider answered with ${served}, in place of ${model.slug}.` };
    }
    const rateLimits = limitsIn(headers);
    if (rateLimits) yield { type: "rateLimits", rateLimits };
  }
}
