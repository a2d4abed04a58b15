// A front end for tests that need more of the agent's interface than `codex exec` uses.

import { expect } from "bun:test";
import { createAgent } from "../../src/agent/agent.ts";
import { check } from "../../src/protocol/check.ts";
import { AgentEvent } from "../../src/protocol/events.ts";
import { QUESTIONS } from "../../src/protocol/questions.ts";
import { REQUESTS } from "../../src/protocol/requests.ts";
import { until } from "./box.ts";
import { afterTest } from "./cleanup.ts";

export class TestFrontEnd {
  originator = "test";
  source = "cli";
  events = [];
  questions = [];
  answers = [];
  mismatches = [];

  constructor(box) {
    this.box = box;
    this.agent = createAgent(box.host, this);
    afterTest(async () => {
      await this.agent.close();
      expect(this.mismatches).toEqual([]);
    });
  }

  /** Every test that uses this front end also holds the agent to the protocol's schemas. */
  onEvent(event) {
    this.check(AgentEvent, event);
    this.events.push(event);
  }

  async ask(question) {
    this.check(QUESTIONS.ask.params, question);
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

  async request(method, params) {
    const result = await this.agent.request(method, { threadId: this.thread?.id, ...params });
    this.check(REQUESTS[method].result, result);
    return result;
  }

  /** A field that the schema lacks would be lost on the way to a remote front end. */
  check(schema, value) {
    const sent = JSON.parse(JSON.stringify(value));
    const { output, problem } = check(schema, sent);
    if (!Bun.deepEquals(output, sent)) this.mismatches.push([problem ?? "A field is not in the schema.", sent]);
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
