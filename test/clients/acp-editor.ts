// An editor's side of the Agent Client Protocol, with the real adapter between it and the program under test.
import { readLines } from "../../src/host/lines.ts";
import { installAcpAdapter } from "../support/peers.ts";
import { startNode } from "./steps.ts";

const ADAPTER = await installAcpAdapter();

export class Editor {
  updates = [];
  questions = [];
  /** The kind of option that answers a request for permission. */
  answer = "reject_once";
  private lastId = 0;
  private readonly waiting = new Map();

  constructor(box) {
    this.box = box;
    const env = { ...box.env, CODEX_PATH: box.executable, NO_BROWSER: "1" };
    this.child = startNode(box, ADAPTER, { env, stdin: "pipe", stderr: "ignore" });
    void this.listen();
  }

  static async start(box) {
    const editor = new Editor(box);
    const clientInfo = { name: "editor", version: "1" };
    await editor.request("initialize", { protocolVersion: 1, clientCapabilities: {}, clientInfo });
    return editor;
  }

  async quit() {
    this.child.stdin.end();
    await this.child.exited;
  }

  private async listen() {
    for await (const line of readLines(this.child.stdout)) {
      const { id, method, params, result, error } = JSON.parse(line);
      if (method === "session/update") this.updates.push(params.update);
      if (method === "session/request_permission") {
        this.questions.push(params);
        const { optionId } = params.options.find(({ kind }) => kind === this.answer);
        this.send({ id, result: { outcome: { outcome: "selected", optionId } } });
      }
      if (method) continue;
      if (error) this.waiting.get(id).reject(new Error(JSON.stringify(error)));
      else this.waiting.get(id).resolve(result);
    }
  }

  send(message) {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    this.child.stdin.flush();
  }

  /** Each request names the session that was opened last. */
  request(method, params) {
    const id = ++this.lastId;
    this.waiting.set(id, Promise.withResolvers());
    this.send({ id, method, params: { sessionId: this.sessionId, ...params } });
    return this.waiting.get(id).promise;
  }

  async open(method = "session/new", params = {}) {
    const session = await this.request(method, { cwd: this.box.workspace, mcpServers: [], ...params });
    this.sessionId = session.sessionId ?? params.sessionId;
    return session;
  }

  choose(configId, value) {
    return this.request("session/set_config_option", { configId, value });
  }

  prompt(content, ...replies) {
    this.box.model.replies = replies;
    this.updates = [];
    const prompt = typeof content === "string" ? [{ type: "text", text: content }] : content;
    return this.request("session/prompt", { prompt });
  }

  all(kind) {
    return this.updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  }

  textOf(kind) {
    return this.all(kind)
      .map(({ content }) => content.text)
      .join("");
  }

  /** The tool calls, each as its updates have left it. */
  get calls() {
    const updates = this.updates.filter(({ toolCallId }) => toolCallId);
    return [...Map.groupBy(updates, ({ toolCallId }) => toolCallId).values()].map((all) => Object.assign({}, ...all));
  }
}
