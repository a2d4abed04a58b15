// A scripted model on loopback. It speaks the Responses API, records every request and replays a list of replies.
//
// A reply is a list of output items, a function from the request's body to a reply, a Response, or
// { items, tokens, completed, cutAfter, stallAfter, end }: `completed` joins the final response, `cutAfter` and
// `stallAfter` count events, and `end` replaces the last one. When the script runs out, the model says "done".
import { afterTest } from "./cleanup.ts";

export const say = (text) => ({ type: "message", role: "assistant", content: [{ type: "output_text", text }] });
export const think = (text) => ({
  type: "reasoning",
  summary: [{ type: "summary_text", text }],
  encrypted_content: "sealed",
});
export const call = (name, input = {}, more = {}) => ({
  type: "function_call",
  name,
  arguments: JSON.stringify(input),
  ...more,
});
export const sh = (cmd, more = {}) => call("exec_command", { cmd, ...more });
export const js = (input) => ({ type: "custom_tool_call", name: "exec", input });
export const patchText = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch", ""].join("\n");
export const patch = (...lines) => ({ type: "custom_tool_call", name: "apply_patch", input: patchText(...lines) });
export const httpError = (status, error = {}, headers = {}) => Response.json({ error }, { status, headers });

export const textOf = (content) =>
  typeof content === "string" ? content : content.map((part) => part.text ?? "").join("\n");
/** The system prompt of a request to a model of the catalogue. */
export const instructionsIn = (body) => textOf(body.input.find((item) => item.type === "message").content);
export const outputsIn = (body) =>
  body.input.filter((item) => item.type.endsWith("_call_output")).map((item) => textOf(item.output));

let serial = 0;

export function* eventsOf({ items = [], tokens = 100, completed, end }) {
  yield { type: "response.created", response: {} };
  for (const scripted of items) {
    const item = { id: `item_${++serial}`, ...scripted };
    if (/^(function|custom_tool)_call$/.test(item.type)) item.call_id ??= `call_${serial}`;
    if (item.type === "message") {
      yield { type: "response.output_item.added", item: { ...item, content: [] } };
      for (const delta of textOf(item.content).match(/.{1,20}/gsu) ?? []) {
        yield { type: "response.output_text.delta", item_id: item.id, delta };
      }
    }
    yield { type: "response.output_item.done", item };
  }
  const usage = { input_tokens: tokens, output_tokens: 10, total_tokens: tokens + 10 };
  yield end ?? { type: "response.completed", response: { id: `resp_${++serial}`, usage, ...completed } };
}

function respond(reply) {
  const events = [...eventsOf(reply)].slice(0, reply.cutAfter ?? reply.stallAfter);
  const stream = new ReadableStream({
    start(controller) {
      controller.enqueue(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
      if (reply.stallAfter === undefined) controller.close();
    },
  });
  const headers = new Headers({ "content-type": "text/event-stream", ...reply.headers });
  for (const line of reply.cookies ?? []) headers.append("set-cookie", line);
  return new Response(stream, { headers });
}

export class ScriptedModel {
  replies = [];
  requests = [];
  /** Requests for a thread's title are kept apart, and use up no reply. Without a `title`, they get none. */
  titleRequests = [];
  title = undefined;
  isTitleSchema = (schema) => schema?.properties?.title?.maxLength;
  /** What other paths answer: a JSON value, a Response, or a function from the request's body to either. */
  routes = {};
  otherRequests = [];

  constructor(options = {}) {
    this.server = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      idleTimeout: 0,
      fetch: (request) => this.answer(request),
      ...options,
    });
    this.url = `${this.server.url.origin}/v1`;
    afterTest(() => this.server.stop(true));
  }

  requestsTo(path) {
    return this.otherRequests.filter((request) => request.path === path);
  }

  async route(request) {
    this.otherRequests.push(request);
    const route = this.routes[request.path] ?? httpError(404);
    const reply = typeof route === "function" ? await route(request.body, request) : route;
    return reply instanceof Response ? reply : Response.json(reply);
  }

  async answer(request) {
    // Codex tries a WebSocket first.
    if (request.headers.has("upgrade")) return new Response(null, { status: 426 });
    const bytes = await request.bytes();
    const raw = Buffer.from(
      request.headers.get("content-encoding") === "zstd" ? Bun.zstdDecompressSync(bytes) : bytes,
    ).toString();
    const isForm = request.headers.get("content-type")?.includes("form-urlencoded");
    const body = isForm ? Object.fromEntries(new URLSearchParams(raw)) : JSON.parse(raw || "null");
    const { pathname: path } = new URL(request.url);
    const seen = { url: request.url, path, headers: request.headers.toJSON(), raw, body };
    if (!/\/(responses|chat\/completions)$/.test(path)) return this.route(seen);
    if (this.isTitleSchema(body.text?.format?.schema)) {
      this.titleRequests.push(body);
      return respond({ items: [say(JSON.stringify({ title: this.title }))] });
    }
    this.requests.push(seen);
    let reply = this.replies.shift() ?? [say("done")];
    if (typeof reply === "function") reply = await reply(body);
    if (reply instanceof Response) return reply;
    return respond(Array.isArray(reply) ? { items: reply } : reply);
  }
}
