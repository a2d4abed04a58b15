// Carries a model request as a POST that server-sent events answer, and keeps the connection for the next one.
import { bodyOf, httpRequest, sizeGuard } from "../host/http.ts";
import { settlesWithin } from "../host/waiting.ts";
import { secretsOf } from "./auth/access.ts";
import type { Connection } from "./connection.ts";
import type { Exchange, Reply } from "./exchange.ts";
import { httpFailure, withoutSecrets } from "./failures.ts";
import { eventData } from "./wires/event-stream.ts";
import { requestJson } from "./wires/request-json.ts";

/** How long the next request waits for the last one's connection. Opening another takes about as long. */
const DRAIN_WAIT_MS = 60;
const DRAIN_LIMIT_MS = 1000;

export class HttpTransport {
  private draining: Promise<void> | undefined;

  constructor(private readonly connection: Connection) {}

  async send(exchange: Exchange, isCompressed: boolean): Promise<Reply> {
    const { url, access } = exchange;
    const json = requestJson(exchange.body);
    const body = isCompressed ? Bun.zstdCompressSync(json) : json;
    const headers = {
      accept: "text/event-stream",
      "content-type": "application/json",
      ...exchange.headers,
      ...(isCompressed && { "content-encoding": "zstd" }),
    };
    if (this.draining) await settlesWithin(this.draining, DRAIN_WAIT_MS);
    const closing = new AbortController();
    const abort = () => closing.abort();
    const request = {
      method: "POST",
      headers,
      body,
      signal: AbortSignal.any([exchange.signal, closing.signal]),
    } as const;
    const pending = httpRequest(
      url,
      access.sign ? await access.sign(url, request) : request,
      this.connection.caller.host.env,
    );
    exchange.onSent();
    const response = await pending;
    exchange.onHeaders(response.headers);
    if (!response.ok) throw httpFailure(response, withoutSecrets(await bodyOf(response), secretsOf(access)), url);
    const guard = sizeGuard(response);
    const type = response.headers.get("content-type") ?? "";
    return {
      data: eventData(response.body?.values({ preventCancel: true }) ?? null, (chunk) => {
        guard(chunk);
        exchange.onActivity();
      }),
      hint: type.startsWith("text/event-stream") ? "" : `; it sent ${type || "untyped data"}, so check base_url`,
      finish: (isComplete) => {
        if (isComplete && response.body) this.draining = this.drain(response.body, abort);
        else abort();
      },
    };
  }

  /** A connection can be used again only once its response has ended, which may be a moment after the last event. */
  private async drain(body: ReadableStream, abort: () => void): Promise<void> {
    const limit = setTimeout(abort, DRAIN_LIMIT_MS).unref();
    await body.pipeTo(new WritableStream()).catch(abort);
    clearTimeout(limit);
    this.draining = undefined;
  }
}
