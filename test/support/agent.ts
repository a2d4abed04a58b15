// A front end for tests that need more of the agent's interface than `codex exec` uses.
import { createAgent } from "../../src/agent/agent.ts";
import { until } from "./box.ts";
import { afterTest } from "./cleanup.ts";

export class TestFrontEnd {
  originator = "test";
  source = "cli";
  events = [];
  questions = [];
  answers = [];

  constructor(box) {
    this.box = box;
    this.agent = createAgent(box.host, this);
    afterTest(() => this.agent.close());
  }

  onEvent(event) {
    this.events.push(event);
  }

  async ask(question) {
    this.questions.push(question);
    return this.answers.shift();
  }

  async open(method = "thread/start", params = {}) {
    this.thread = await this.agent.request(method, {
      config: { flags: { sandbox_mode: "workspace-write" } },
      ...params,
    });
    return this;
  }

  request(method, params) {
    return this.agent.request(method, { threadId: this.thread.id, ...params });
  }

  /** Begins a turn and returns its id. */
  async start(replies = [], text = "go") {
    this.box.model.replies = [...replies];
    return (await this.request("turn/start", { input: [{ type: "text", text }] })).turnId;
  }

  /** Waits for a turn's `turn/completed` event. */
  async end(turnId) {
    const end = () => this.events.find((event) => event.type === "turn/completed" && event.turnId === turnId);
    await until(end);
    return end();
  }

  async turn(replies, text) {
    return this.end(await this.start(replies, text));
  }

  get items() {
    return this.events.filter((event) => event.type === "item/completed").map((event) => event.item);
  }
}
