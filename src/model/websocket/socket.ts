// One WebSocket to a provider, through the user's proxy and trusting their CA. Its frames are read in order, and
// whatever arrived before it closed is still read.
import * as v from "valibot";
import type { Env } from "../../host/host.ts";
import { MAX_STREAM_MB, prepareRoute } from "../../host/http.ts";
import { ModelFailure } from "../failures.ts";
import { eventTooLarge, MAX_EVENT_MB } from "../wires/event-stream.ts";

/** Bun reports the answer to the upgrade in an event of its own, whatever its status. */
const Handshake = v.object({ data: v.object({ statusCode: v.number(), rawHeaders: v.array(v.string()) }) });

export class Socket {
  /** The status and the headers of the answer to the upgrade. */
  status: number | undefined;
  readonly headers = new Headers();
  /** This is called for each frame that arrives, pings and pongs too. */
  onActivity: (() => void) | undefined;
  private frames: string[] = [];
  private received = 0;
  private ending: Error | undefined;
  private changed = Promise.withResolvers<void>();

  private constructor(private readonly socket: Bun.WebSocket) {
    socket.addEventListener("handshake", (event) => {
      if (!v.is(Handshake, event)) return;
      const { statusCode, rawHeaders } = event.data;
      this.status = statusCode;
      for (let at = 0; at < rawHeaders.length; at += 2)
        this.headers.append(rawHeaders[at] ?? "", rawHeaders[at + 1] ?? "");
    });
    socket.addEventListener("open", () => this.changed.resolve());
    socket.addEventListener("message", ({ data }) => this.receive(String(data)));
    socket.addEventListener("close", ({ code }) => this.end(new Error(`its WebSocket closed with code ${code}`)));
    for (const type of ["message", "ping", "pong"]) socket.addEventListener(type, () => this.onActivity?.());
  }

  /** Resolves once the upgrade has succeeded or failed, which `isOpen` tells. `url` is the endpoint's HTTP address. */
  static async open(url: URL, headers: Record<string, string>, env: Env, signal: AbortSignal): Promise<Socket> {
    const route = await prepareRoute(url, headers, env);
    const options = { headers: route.headers.toJSON(), proxy: route.proxy };
    // In a copy that npm builds, the global class has the standard type, which lacks what Bun adds.
    const socket = new Socket(new WebSocket(url.href.replace(/^http/, "ws"), options) as unknown as Bun.WebSocket);
    const close = () => socket.close();
    signal.addEventListener("abort", close);
    if (signal.aborted) close();
    await socket.changed.promise;
    signal.removeEventListener("abort", close);
    return socket;
  }

  get isOpen(): boolean {
    return !this.ending && this.socket.readyState === WebSocket.OPEN;
  }

  ping(): void {
    this.socket.ping();
  }

  /** Frames that came after the last reply's end are no part of the next one. */
  send(frame: string): void {
    this.frames = [];
    this.received = 0;
    this.socket.send(frame);
  }

  /** The iteration ends only by throwing, once the socket has closed. */
  async *read(): AsyncGenerator<string, never> {
    for (;;) {
      while (this.frames.length > 0) yield* this.frames.splice(0);
      if (this.ending) throw this.ending;
      this.changed = Promise.withResolvers();
      await this.changed.promise;
    }
  }

  close(): void {
    this.end(new Error("its WebSocket was closed"));
  }

  private receive(frame: string): void {
    this.received += frame.length;
    if (frame.length > MAX_EVENT_MB * 2 ** 20) this.end(eventTooLarge());
    else if (this.received > MAX_STREAM_MB * 2 ** 20) {
      this.end(
        new ModelFailure("fatal", `The provider sent over ${MAX_STREAM_MB} MB in one reply, which is the limit`),
      );
    } else if (!this.ending) this.frames.push(frame);
    this.changed.resolve();
  }

  private end(reason: Error): void {
    if (this.ending) return;
    this.ending = reason;
    this.socket.terminate();
    this.changed.resolve();
  }
}
