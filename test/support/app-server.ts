// A client of `codex app-server`, on its standard streams or a WebSocket.
import { Box, until } from "./box.ts";
import { afterTest } from "./cleanup.ts";

export class ServerClient {
  seen = [];
  /** The method of each request, by id. */
  asked = new Map();
  #read = 0;
  #replies = new Map();
  #onReply = new Map();
  #endedTurns = new Map();
  /** Hears of each turn's end at once, where `ended` only looks now and then. */
  onTurnEnd = undefined;

  constructor(write) {
    this.write = write;
  }

  static onStdio(box, args = []) {
    const child = box.start(["app-server", ...args], { stdin: "pipe" });
    const client = new ServerClient((text) => {
      child.stdin.write(`${text}\n`);
      child.stdin.flush();
    });
    client.child = child;
    void (async () => {
      let rest = "";
      for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
        const lines = text.split("\n");
        lines[0] = rest + lines[0];
        rest = lines.pop();
        for (const line of lines) client.take(line);
      }
    })();
    return client;
  }

  static async at(address, headers = {}) {
    const socket = new WebSocket(address.replace("unix://", "ws+unix://"), { headers });
    afterTest(() => socket.close());
    const client = new ServerClient((text) => socket.send(text));
    client.socket = socket;
    socket.onmessage = ({ data }) => client.take(data);
    await new Promise((onopen, onerror) => Object.assign(socket, { onopen, onerror }));
    return client;
  }

  take(text) {
    const message = JSON.parse(text);
    this.seen.push(message);
    if (!message.method) {
      this.#replies.set(message.id, message);
      this.#onReply.get(message.id)?.();
    }
    if (message.method !== "turn/completed") return;
    this.#endedTurns.set(message.params.turn.id, message.params.turn);
    this.onTurnEnd?.(message.params.turn);
  }

  send(message) {
    this.write(JSON.stringify(message));
  }

  /** The whole reply, be it a result or an error. */
  async reply(method, params) {
    const id = `r${this.asked.size}`;
    this.asked.set(id, method);
    this.send({ id, method, params });
    await Promise.race([new Promise((resolve) => this.#onReply.set(id, resolve)), until(() => this.#replies.has(id))]);
    return this.#replies.get(id);
  }

  async request(method, params) {
    const { result, error } = await this.reply(method, params);
    if (error) throw new Error(error.message);
    return result;
  }

  async greet(capabilities = { experimentalApi: true }) {
    await this.request("initialize", { clientInfo: { name: "test", version: "1" }, capabilities });
    this.send({ method: "initialized" });
    return this;
  }

  /** The first message of this method after the last one that was waited for. */
  async next(method) {
    const find = () => this.seen.findIndex((message, index) => index >= this.#read && message.method === method);
    await until(() => find() >= 0);
    this.#read = find() + 1;
    return this.seen[this.#read - 1];
  }

  async begin(threadId, text, more = {}) {
    return (await this.request("turn/start", { threadId, input: [{ type: "text", text }], ...more })).turn.id;
  }

  async ended(turnId) {
    await until(() => this.#endedTurns.has(turnId));
    return this.#endedTurns.get(turnId);
  }

  async turn(threadId, text, more) {
    return this.ended(await this.begin(threadId, text, more));
  }

  all(method) {
    return this.seen.filter((message) => message.method === method).map(({ params }) => params);
  }
}

/** Starts a server that listens, and resolves once it says where. */
export async function listening(box, address, ...args) {
  const child = box.start(["app-server", "--listen", address, ...args]);
  const said = Buffer.from((await child.stderr.getReader().read()).value).toString();
  if (!said.startsWith("Listening on ")) throw new Error(said);
  return { child, address: said.slice("Listening on ".length).trim() };
}

/** A server with a thread that has had these turns. `ask` makes a request about that thread. */
export async function withTurns(prompts, box = new Box()) {
  const client = await ServerClient.onStdio(box).greet();
  const threadId = (await client.request("thread/start", { sandbox: "workspace-write" })).thread.id;
  const turns = [];
  for (const prompt of prompts) turns.push((await client.turn(threadId, prompt)).id);
  return { box, client, threadId, turns, ask: (method, more) => client.request(method, { threadId, ...more }) };
}
