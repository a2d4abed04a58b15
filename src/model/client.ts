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

export class ModelClient {
  readonly provider: Provider;
  readonly server: Server;
  private readonly ollamaContext: OllamaContextCheck;
  /** The first turn-state header of the turn. Sending it back keeps the turn on the same backend. */
  private turnState: { turnId: string; value: string } | undefined;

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
    const granted = await credentials.access(signal);
    const access = (await credentials.route?.(granted, signal)) ?? granted;
    const wire = WIRES[this.provider.wire_api];
    const url = this.connection.url(wire.path, access);
    const content = this.encode(wire, prompt, access);
    const idleMs = this.provider.stream_idle_timeout_ms;
    const connection = new AbortController();
    const idle = setTimeout(() => connection.abort(), idleMs);
    let response: Response | undefined;
    try {
      const request = { ...content, signal: AbortSignal.any([signal, connection.signal]) };
      const pending = httpRequest(url, { method: "POST", ...request }, caller.host.env);
      if (onSent) setTimeout(onSent, 1);
      response = await pending;
      const renewal = this.catalog?.renew(response.headers.get("x-models-etag"));
      yield* this.readHeaders(response.headers, prompt);
      if (!response.ok) {
        if (response.status === 401) credentials.rejected?.(access);
        // The failure may end the process, and a model that the cached catalogue still lists may be its cause.
        if (response.status === 400 || response.status === 404) await renewal;
        throw httpFailure(response, await bodyOf(response), url);
      }
      const guard = sizeGuard(response);
      const data = eventData(response.body, (chunk) => {
        guard(chunk);
        idle.refresh();
      });
      for await (const event of wire.read(data, prompt.model)) {
        if (event.type === "completed" && event.usage?.inputTokens) noteTokens?.(event.usage.inputTokens);
        yield event;
        if (event.type === "completed") return;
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
      connection.abort();
    }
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

  private *readHeaders(headers: Headers, { turnId }: Prompt): Generator<ModelEvent> {
    const value = headers.get(TURN_STATE);
    if (value && this.turnState?.turnId !== turnId) this.turnState = { turnId, value };
    const rateLimits = limitsIn(headers);
    if (rateLimits) yield { type: "rateLimits", rateLimits };
  }
}
