// Carries a thread's model requests over one WebSocket. A request is sent again here only while nothing of its reply
// has been passed on, so no item arrives twice. Where a socket does not work, the request is left to HTTP, which then
// reports any failure in its usual way.
import type { Connection } from "../connection.ts";
import { type Exchange, type Reply, TURN_STATE } from "../exchange.ts";
import { ModelFailure } from "../failures.ts";
import { LITE_HEADER } from "../wires/codex-headers.ts";
import { readFrame, requestFrame, type ServerState } from "./frames.ts";
import { Socket } from "./socket.ts";

const BETA = { "openai-beta": "responses_websockets=2026-02-06" };
const UPGRADE_REQUIRED = 426;
/** A change in these headers needs no new socket. */
const CHANGING_HEADERS = ["x-codex-turn-metadata", "x-codex-window-id", TURN_STATE, "cookie"];
/** After this many replies in a row have broken off, HTTP is tried. */
const MAX_BREAKS = 2;
const LONGEST_REST_MS = 10 * 60_000;

interface Link {
  socket: Socket;
  /** The address and the headers with which the socket was opened. */
  identity: string;
  held?: ServerState;
  /** When the last reply ended. The wall clock counts the time for which a laptop slept. */
  restingSince?: number;
}

export class WebSocketTransport {
  /** A socket carries one request at a time. */
  isBusy = false;
  private link: Link | undefined;
  private breaks = 0;
  private restLimit: Timer | undefined;

  constructor(private readonly connection: Connection) {}

  /** Resolves to undefined if the request should go over HTTP. */
  async send(exchange: Exchange): Promise<Reply | undefined> {
    if (this.breaks >= MAX_BREAKS) {
      this.breaks = 0;
      return undefined;
    }
    clearTimeout(this.restLimit);
    const { [LITE_HEADER]: _, ...headers } = exchange.headers;
    const lasting = Object.entries(headers).filter(([name]) => !CHANGING_HEADERS.includes(name));
    const identity = JSON.stringify([exchange.url, lasting]);
    let reply: Reply | undefined;
    this.isBusy = true;
    try {
      if (this.link?.identity === identity) reply = await this.request(this.link, exchange);
      reply ??= await this.request(await this.connect(exchange, headers, identity), exchange);
      return reply;
    } finally {
      this.isBusy = reply !== undefined;
    }
  }

  /** A reply that is under way keeps its socket, which then closes after its rest. */
  close(): void {
    if (!this.isBusy) this.disconnect();
  }

  private disconnect(): void {
    clearTimeout(this.restLimit);
    this.link?.socket.close();
    this.link = undefined;
  }

  private async connect(exchange: Exchange, headers: Record<string, string>, identity: string): Promise<Link> {
    const { provider, caller } = this.connection;
    this.disconnect();
    const signal = AbortSignal.any([exchange.signal, AbortSignal.timeout(provider.websocket_connect_timeout_ms)]);
    const socket = await Socket.open(exchange.url, { ...headers, ...BETA }, caller.host.env, signal);
    if (exchange.signal.reason instanceof ModelFailure) this.breaks++;
    exchange.onActivity();
    if (socket.status === UPGRADE_REQUIRED) this.connection.usesWebSocket = false;
    // A socket outlasts its first turn, so a turn's state comes in the frames of its replies.
    socket.headers.delete(TURN_STATE);
    if (socket.isOpen) exchange.onHeaders(socket.headers);
    this.link = { socket, identity };
    return this.link;
  }

  /** Resolves to undefined if the socket fails before the reply's first event. */
  private async request(link: Link, exchange: Exchange): Promise<Reply | undefined> {
    const { socket } = link;
    const { signal } = exchange;
    signal.throwIfAborted();
    if (!socket.isOpen) return undefined;
    const close = () => socket.close();
    const deadline = this.checkAlive(link);
    signal.addEventListener("abort", close);
    socket.onActivity = () => {
      clearTimeout(deadline);
      exchange.onActivity();
    };
    const finish = (isComplete: boolean) => {
      clearTimeout(deadline);
      signal.removeEventListener("abort", close);
      socket.onActivity = undefined;
      if (isComplete) this.rest(link, state);
      else this.disconnect();
    };
    const [frame, state] = requestFrame(exchange, link.held);
    socket.send(frame);
    exchange.onSent();
    const events = this.eventsOf(socket, exchange, state);
    try {
      const first = await events.next();
      return {
        data: prepend(first.value, events),
        finish: (isComplete) => {
          this.isBusy = false;
          finish(isComplete);
        },
      };
    } catch (error) {
      finish(false);
      if (error instanceof ModelFailure || signal.aborted) throw error;
      return undefined;
    }
  }

  private async *eventsOf(socket: Socket, exchange: Exchange, state: ServerState): AsyncGenerator<string> {
    try {
      for await (const frame of socket.read()) if (readFrame(frame, exchange, state)) yield frame;
    } catch (error) {
      const { aborted, reason } = exchange.signal;
      // An interrupt and the provider's own errors say nothing against sockets, but a drop or a silence does.
      if (aborted ? reason instanceof ModelFailure : !(error instanceof ModelFailure)) this.breaks++;
      throw error;
    }
  }

  /** A router may have forgotten a resting socket without a word, so one that does not answer a ping is closed. */
  private checkAlive({ socket, restingSince = Date.now() }: Link): Timer | undefined {
    const limitMs = this.connection.provider.websocket_connect_timeout_ms;
    if (Date.now() - restingSince <= limitMs) return undefined;
    socket.ping();
    return setTimeout(() => socket.close(), limitMs);
  }

  private rest(link: Link, held: ServerState): void {
    this.breaks = 0;
    link.held = held;
    link.restingSince = Date.now();
    this.restLimit = setTimeout(() => this.close(), LONGEST_REST_MS).unref();
  }
}

async function* prepend(first: string, rest: AsyncIterable<string>): AsyncGenerator<string> {
  yield first;
  yield* rest;
}
