// One attempt at one model request. It ends with a `completed` event or throws, and never waits without limit.
import type { Config } from "../config/config.ts";
import { UserError } from "../host/errors.ts";
import { AdaptingRequest } from "./adapting-request.ts";
import { type Access, secretsOf } from "./auth/access.ts";
import { undated, unprefixed } from "./catalog/prices.ts";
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
import { SilenceWatch } from "./silence.ts";
import type { WebSocketTransport } from "./websocket/transport.ts";
import { WIRES } from "./wires/index.ts";
import { knownQuirks } from "./wires/quirks.ts";
import { serviceTier } from "./wires/request-parts.ts";
import type { ModelEvent, Prompt, Wire } from "./wires/wire.ts";

const bareName = (slug: string): string => undated(unprefixed(slug.toLowerCase()));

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

  /**
   * A request that is refused for a quirk of the provider's is changed and sent again at once. `onSent` is the moment to
   * start slow work that the reply will need: the model is busy from then on.
   */
  async *stream(given: Prompt, signal: AbortSignal, onSent?: () => void): AsyncGenerator<ModelEvent> {
    const { learntQuirks } = this.connection;
    const { slug } = given.model;
    const wire = await WIRES[this.provider.wire_api].load();
    const request = new AdaptingRequest(
      given,
      learntQuirks.get(slug) ?? knownQuirks(this.provider, slug),
      (prompt, quirks) => wire.body(prompt, this.config, quirks),
    );
    for (let isAccepted = false; ; ) {
      try {
        for await (const event of this.exchange(wire, request.current.prompt, request.current.body, signal, onSent)) {
          // A remedy is kept only once it has worked, so a refusal that was misread costs the thread nothing.
          if (!isAccepted && event.type !== "rateLimits" && event.type !== "warning") {
            isAccepted = true;
            if (request.hasChanged) learntQuirks.set(slug, request.current.quirks);
            for (const message of request.warnings) yield { type: "warning", message };
          }
          yield event;
        }
        return;
      } catch (error) {
        if (isAccepted || !(await request.adaptTo(error, this.provider.wire_api))) throw error;
      }
    }
  }

  private async *exchange(
    wire: Wire,
    prompt: Prompt,
    body: object,
    signal: AbortSignal,
    onSent?: () => void,
  ): AsyncGenerator<ModelEvent> {
    checkPromptFits(prompt);
    const noteTokens = prompt.model.cuts_prompts ? await this.ollamaContext.check(prompt, signal) : undefined;
    const access = await this.connection.routedAccess(signal);
    const cookies = this.connection.cookiesFor(access);
    const url = this.connection.url(wire.path, access);
    signal.throwIfAborted();
    const silence = new SilenceWatch(url, this.provider.stream_idle_timeout_ms);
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
        onActivity: () => silence.noteActivity(),
        onHeaders: (headers) => {
          cookies?.keep(url, headers);
          renewal = this.catalog?.renew(headers.get("x-models-etag"));
          notices.push(...this.readHeaders(headers, prompt));
        },
        onRateLimits: (rateLimits) => notices.push({ type: "rateLimits", rateLimits }),
      });
      yield* notices.splice(0);
      for await (const event of wire.read(silence.watch(reply.data), prompt.model)) {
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
      silence.stop();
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
    const isSideRequest = purpose === "turn" && tools.length === 0;
    if (!connection.usesWebSocket || isSideRequest || exchange.access.sign)
      return this.http.send(exchange, isCompressed);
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
    if (served && bareName(served) !== bareName(model.slug)) {
      yield { type: "warning", message: `The provider answered with ${served}, in place of ${model.slug}.` };
    }
    const rateLimits = limitsIn(headers);
    if (rateLimits) yield { type: "rateLimits", rateLimits };
  }
}
