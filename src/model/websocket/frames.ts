// The frames of Responses over WebSocket. A request names the last response, and holds only what is new, exactly when
// the server's copy of the conversation is the start of ours. Anything else sends the whole history.
import * as v from "valibot";
import { maybe } from "../../host/lenient.ts";
import { type Exchange, TURN_STATE } from "../exchange.ts";
import { httpFailure } from "../failures.ts";
import { readItem } from "../history.ts";
import { limitsInEvent } from "../rate-limits.ts";
import { LITE_HEADER } from "../wires/codex-headers.ts";
import { requestJson } from "../wires/request-json.ts";

const Body = v.looseObject({ input: v.array(v.unknown()), client_metadata: v.looseObject({}) });

/** What the server holds after a response. */
export interface ServerState {
  responseId?: string;
  /** The fields of the request, other than its input and its metadata. */
  settings: object;
  /** The request's whole input, and then the response's output. An item that codEx cannot read is undefined. */
  items: unknown[];
}

function continues(next: ServerState, held: ServerState | undefined): held is ServerState {
  if (!held?.responseId || !Bun.deepEquals(held.settings, next.settings)) return false;
  return held.items.every((item, index) => item !== undefined && Bun.deepEquals(item, next.items[index]));
}

/** Returns the frame, and the state that the server is in once it has read it. */
export function requestFrame({ body, headers }: Exchange, held: ServerState | undefined): [string, ServerState] {
  const { input, client_metadata, ...settings } = v.parse(Body, body);
  // The handshake has named the session and the thread, and so does the turn's metadata.
  const { session_id: _session, thread_id: _thread, ...metadata } = client_metadata;
  const state = { settings, items: input };
  const frame = {
    type: "response.create",
    ...settings,
    ...(continues(state, held)
      ? { previous_response_id: held.responseId, input: input.slice(held.items.length) }
      : { input }),
    // A socket's headers are sent once, so each frame carries those that can change.
    client_metadata: {
      ...metadata,
      [TURN_STATE]: headers[TURN_STATE],
      [`ws_request_header_${LITE_HEADER.replaceAll("-", "_")}`]: headers[LITE_HEADER],
    },
  };
  return [requestJson(frame), state];
}

const FrameHeaders = maybe(v.record(v.string(), v.unknown()));
const status = maybe(v.pipe(v.number(), v.integer(), v.minValue(300), v.maxValue(599)));

const Frame = v.pipe(
  v.string(),
  v.parseJson(),
  v.looseObject({
    type: v.string(),
    headers: FrameHeaders,
    response: maybe(v.object({ id: maybe(v.string()), headers: FrameHeaders })),
    status,
    status_code: status,
    error: maybe(v.object({ code: maybe(v.string()) })),
  }),
);

/** These errors are about the socket alone, and a new one cures them. */
const SOCKET_ERRORS = ["previous_response_not_found", "websocket_connection_limit_reached"];

const SendableHeader = v.tuple([
  v.pipe(v.string(), v.regex(/^[\w-]+$/)),
  v.union([v.pipe(v.string(), v.regex(/^[ -~]*$/)), v.number(), v.boolean()]),
]);

function toHeaders(given: Record<string, unknown> = {}): Headers {
  const entries = Object.entries(given).filter((entry) => v.is(SendableHeader, entry));
  return new Headers(entries.map(([name, value]): [string, string] => [name, String(value)]));
}

/**
 * Takes from a frame what HTTP would have said in its status and headers, and adds the model's output to `state`.
 * Returns whether the frame is an event of the reply itself.
 */
export function readFrame(text: string, exchange: Exchange, state: ServerState): boolean {
  const parsed = v.safeParse(Frame, text);
  if (!parsed.success) return true;
  const frame = parsed.output;
  const headers = frame.headers ?? frame.response?.headers;
  if (headers) exchange.onHeaders(toHeaders(headers));
  switch (frame.type) {
    case "response.output_item.done":
      state.items.push(readItem(frame.item));
      return true;
    case "response.completed":
      state.responseId = frame.response?.id;
      return true;
    case "codex.rate_limits": {
      const rateLimits = limitsInEvent(frame);
      if (rateLimits) exchange.onRateLimits(rateLimits);
      return false;
    }
    case "error": {
      const code = frame.error?.code ?? "";
      if (SOCKET_ERRORS.includes(code)) throw new Error(code);
      const status = frame.status ?? frame.status_code;
      if (status) throw httpFailure({ status, headers: toHeaders(headers) }, text, exchange.url);
      return true;
    }
    default:
      return !frame.type.endsWith("response.metadata");
  }
}
