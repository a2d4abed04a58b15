// A call whose event stream ends without its answer fails at once, unless the stream can be resumed. The SDK would
// leave it waiting until its time limit.
import { ErrorCode, type JSONRPCMessage, type RequestId } from "@modelcontextprotocol/sdk/types.js";
import { createParser } from "eventsource-parser";
import * as v from "valibot";
import { messageOf } from "../../host/errors.ts";
import { maybe, parseJsonAs } from "../../host/lenient.ts";

/** The members of a JSON-RPC message that tell a request from an answer. */
const Envelope = v.object({ id: maybe(v.union([v.string(), v.number()])), method: maybe(v.string()) });
const envelopeOf = (json: unknown) => parseJsonAs(Envelope, String(json)) ?? {};

const isEventStream = (response: Response): boolean =>
  response.ok && response.headers.get("content-type")?.includes("text/event-stream") === true;

export class CallStreams {
  /** The calls that the SDK will resume, by the id of their last event. */
  private readonly resumable = new Map<string, RequestId>();

  constructor(private readonly deliver: (message: JSONRPCMessage) => void) {}

  /** Every HTTP request of the transport passes through here, with its pending response. */
  async watch(init: RequestInit, responding: Promise<Response>): Promise<Response> {
    const lastEventId = new Headers(init.headers).get("last-event-id");
    const resumed = lastEventId === null ? undefined : this.resumable.get(lastEventId);
    if (lastEventId === null || resumed === undefined) {
      const response = await responding;
      const { id, method } = isEventStream(response) && init.body ? envelopeOf(init.body) : {};
      return method && id !== undefined ? this.follow(id, response) : response;
    }
    const response = await responding.catch((error: unknown) => {
      this.resumable.delete(lastEventId);
      this.fail(resumed, `It could not be resumed: ${messageOf(error)}`);
      throw error;
    });
    if (response.headers.has("location")) return response;
    this.resumable.delete(lastEventId);
    if (isEventStream(response)) return this.follow(resumed, response);
    this.fail(resumed, `It could not be resumed: status ${response.status}.`);
    return response;
  }

  private follow(id: RequestId, response: Response): Response {
    let lastEventId: string | undefined;
    let isAnswered = false;
    const decoder = new TextDecoder();
    const parser = createParser({
      onEvent(event) {
        const message = envelopeOf(event.data);
        lastEventId = event.id || lastEventId;
        isAnswered ||= message.id === id && !message.method;
      },
    });
    const reader = response.body?.getReader();
    const body = new ReadableStream<Uint8Array>({
      pull: async (controller) => {
        // A broken connection counts as the stream's end, so that what came before it is still read.
        const chunk = await reader?.read().catch(() => undefined);
        if (chunk?.value) {
          parser.feed(decoder.decode(chunk.value, { stream: true }));
          return controller.enqueue(chunk.value);
        }
        controller.close();
        if (isAnswered) return;
        if (lastEventId) this.resumable.set(lastEventId, id);
        else this.fail(id);
      },
      cancel: (reason) => reader?.cancel(reason),
    });
    return new Response(body, response);
  }

  private fail(id: RequestId, detail = ""): void {
    const message = `Its stream closed before it answered, so the call may or may not have taken effect. ${detail}`;
    this.deliver({ jsonrpc: "2.0", id, error: { code: ErrorCode.ConnectionClosed, message: message.trim() } });
  }
}
