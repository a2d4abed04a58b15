// The scripted model, over WebSocket as well as HTTP. Like the service, it remembers only a socket's last response.
// `requests` holds each request with the whole input that the model would see, and `frames` what was really sent.
//
// A reply may also have `before`, a list of events to send first. With `cutAfter` the socket is then closed.
import { eventsOf, ScriptedModel, say } from "./model.ts";

export class WebSocketModel extends ScriptedModel {
  frames = [];
  handshakes = [];
  sockets = new Set();
  /** Each of these answers one upgrade, in place of accepting it. */
  refusals = [];

  constructor(options = {}, socketOptions = {}) {
    const websocket = {
      ...socketOptions,
      open: (socket) => socket.data.model.sockets.add(socket),
      close: (socket) => socket.data.model.sockets.delete(socket),
      message: (socket, text) => socket.data.model.answerFrame(socket, JSON.parse(text)),
    };
    super({ ...options, websocket });
  }

  answer(request) {
    if (!request.headers.has("upgrade")) return super.answer(request);
    this.handshakes.push(request.headers.toJSON());
    if (this.refusals.length > 0) return this.refusals.shift();
    this.server.upgrade(request, { data: { model: this } });
  }

  async answerFrame(socket, frame) {
    const send = (event) => socket.send(JSON.stringify(event));
    const { data } = socket;
    this.frames.push(frame);
    if (frame.previous_response_id && frame.previous_response_id !== data.responseId) {
      return send({ type: "error", status: 400, error: { code: "previous_response_not_found" } });
    }
    const input = [...(frame.previous_response_id ? data.items : []), ...frame.input];
    let reply = [];
    if (frame.generate !== false) {
      const body = { ...frame, input };
      this.requests.push({ body, isFrame: true });
      reply = this.replies.shift() ?? [say("done")];
      if (typeof reply === "function") reply = await reply(body);
    }
    if (reply instanceof Response) {
      return send({ type: "error", status: reply.status, headers: reply.headers.toJSON(), ...(await reply.json()) });
    }
    if (Array.isArray(reply)) reply = { items: reply };
    const events = [...eventsOf(reply)];
    data.responseId = events.at(-1).response?.id;
    data.items = [...input, ...events.filter(({ type }) => type.endsWith("item.done")).map(({ item }) => item)];
    for (const event of [...(reply.before ?? []), ...events.slice(0, reply.cutAfter ?? reply.stallAfter)]) send(event);
    if (reply.cutAfter !== undefined) socket.close(1011);
  }
}
