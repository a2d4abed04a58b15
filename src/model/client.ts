// One attempt at one model request. It ends with a `completed` event or throws, and never waits without limit.
import type { Config } from "../config/config.ts";
import { UserError } from "../host/errors.ts";
import { type Access, secretsOf } from "./auth/access.ts";
import type { RemoteCatalog } from "./catalog/remote-catalog.ts";
import type { Connection } from "./connection.ts";
import { type Exchange, type Reply, TURN_STATE } from "./exchange.ts";
import { ModelFailure, transportFailure, withoutSecrets } from "./failures.ts";
import { HttpTransport } from "./http-transport.ts";
import { OllamaContextCheck } from "./local/ollama-context.ts";
import { checkPromptFits } from "./local/window.ts";
import type { Provider } from "./providers.ts";
import { limitsIn } from "./rate-limits.ts";
import { Server } from "./server.ts";
import type { WebSocketTransport } from "./websocket/transport.ts";
import { WIRES } from "./wires/index.ts";
import { knownQuirks } from "./wires/quirks.ts";
import { serviceTier } from "./wires/request-parts.ts";
import type { ModelEvent, Prompt, Wire } from "./wires/wire.ts";

/** A gateway's prefix or a snapshot's date does not make another model. */
function isSameModel(a: string, b: string): boolean {
  const bare = (name: string) => name.toLowerCase().replace(/^[\w-]+\/|-\d{4}-\d\d-\d\d$/g, "");
  return bare(a) === bare(b);
}

export class ModelClient {
  readonly provider: Provider;
  readonly server: Server;
  private readonly ollamaContext: OllamaContextCheck;
  private readonly http: HttpTransport;
  private webSocket: WebSocketTransport | undefined;
  private turnState: { turnId: string; value: string } | undefined;

  constructor(
    readonly connection: Connection,
    private readonly config: Config,
    private readonly catalog?: RemoteCatalog,
  ) {
    this.provider = connection.provider;
    this.server = new Server(connection);
    this.ollamaContext = new OllamaContextCheck(this.server);
    this.http = new HttpTransport(connection);
  }

  /** `onSent` is the moment to start slow work that the reply will need: the model is busy from then on. */
  async *stream(prompt: Prompt, signal: AbortSignal, onSent?: () => void): AsyncGenerator<ModelEvent> {
    checkPromptFits(prompt);
    const noteTokens = prompt.model.cuts_prompts ? await this.ollamaContext.check(prompt, signal) : undefined;
    const access = await this.connection.routedAccess(signal);
    const cookies = this.connection.cookiesFor(access);
    const wire = await WIRES[this.provider.wire_api].load();
    const url = this.connection.url(wire.path, access);
    const body = wire.body(prompt, this.config, knownQuirks(this.provider, prompt.model.slug));
    signal.throwIfAborted();
    const idleMs = this.provider.stream_idle_timeout_ms;
    const silence = new AbortController();
    const idle = setTimeout(() => {
      const message = `${url.origin} sent nothing for ${idleMs / 1000} s (stream_idle_timeout_ms)`;
      silence.abort(new ModelFailure("stream", message));
    }, idleMs);
    const notices: ModelEvent[] = [];
    let renewal: Promise<void> | undefined;
    let isSent = false;
    let reply: Reply | undefined;
    let isComplete = false;
    try {
      reply = await this.send(prompt, {
        url,
        access,
        headers: { ...cookies?.headerFor(url), ...this.headers(wire, prompt, access) },
        body,
        signal: AbortSignal.any([signal, silence.signal]),
        onSent() {
          if (onSent && !isSent) setTimeout(onSent, 1);
          isSent = true;
        },
        onActivity: () => idle.refresh(),
        onHeaders: (headers) => {
          cookies?.keep(url, headers);
          renewal = this.catalog?.renew(headers.get("x-models-etag"));
          notices.push(...this.readHeaders(headers, prompt));
        },
        onRateLimits: (rateLimits) => notices.push({ type: "rateLimits", rateLimits }),
      });
      yield* notices.splice(0);
      for await (const event of wire.read(reply.data, prompt.model)) {
        if (event.type === "completed" && event.usage?.inputTokens) noteTokens?.(event.usage.inputTokens);
        isComplete = event.type === "completed";
        yield* notices.splice(0);
        yield event;
        if (isComplete) return;
      }
      const message = `${url.origin} closed the stream before the reply was complete${reply.hint ?? ""}`;
      throw new ModelFailure("stream", message);
    } catch (error) {
      signal.throwIfAborted();
      yield* notices;
      if (error instanceof ModelFailure) {
        error.message = withoutSecrets(error.message, secretsOf(access));
        if (error.status === 401) this.connection.credentials.rejected?.(access);
        // The failure may end the process, and a model that the cached catalogue still lists may be its cause.
        if (error.status === 400 || error.status === 404) await renewal;
      }
      if (error instanceof UserError) throw error;
      silence.signal.throwIfAborted();
      throw transportFailure(error, url, reply !== undefined);
    } finally {
      clearTimeout(idle);
      reply?.finish(isComplete);
    }
  }

  /** Closes the WebSocket, if there is one. A later request opens another. */
  close(): void {
    this.webSocket?.close();
  }

  private async send({ purpose, tools }: Prompt, exchange: Exchange): Promise<Reply> {
    const { connection } = this;
    const isCompressed = this.isChatGpt(exchange.access) && this.config.features.enable_request_compression;
    // Nothing follows a question that is asked without tools, such as for a title, so a socket would save nothing.
    const isAside = purpose === "turn" && tools.length === 0;
    if (!connection.usesWebSocket || isAside || exchange.access.sign) return this.http.send(exchange, isCompressed);
    const { WebSocketTransport } = await import("./websocket/transport.ts");
    this.webSocket ??= new WebSocketTransport(connection);
    if (this.webSocket.isBusy) return this.http.send(exchange, isCompressed);
    const overSocket = await this.webSocket.send(exchange);
    if (overSocket) return overSocket;
    const reply = await this.http.send(exchange, isCompressed);
    // Sockets are given up only where HTTP works, since an outage or an expired token stops both.
    connection.usesWebSocket = false;
    return reply;
  }

  private isChatGpt({ isChatGpt = false }: Access): boolean {
    return isChatGpt && this.provider.id === "openai";
  }

  private headers(wire: Wire, prompt: Prompt, access: Access): Record<string, string> {
    const tier = serviceTier(prompt.model, this.config);
    const routingHint = `model=${prompt.model.slug}${tier ? `;tier=${tier}` : ""}`;
    return {
      ...wire.headers(prompt),
      ...(this.turnState?.turnId === prompt.turnId && { [TURN_STATE]: this.turnState.value }),
      ...this.connection.headers(access),
      ...(this.isChatGpt(access) && { "x-codex-routing-hint": routingHint }),
    };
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
