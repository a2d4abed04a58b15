// An `Agent` that is somewhere else: requests go to an app server, and its events and questions come back in order.

import { setImmediate as nextTick } from "node:timers/promises";
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { VERSION } from "../../host/identity.ts";
import type { Agent, FrontEnd } from "../../protocol/agent.ts";
import { check } from "../../protocol/check.ts";
import { AgentEvent } from "../../protocol/events.ts";
import { QUESTIONS } from "../../protocol/questions.ts";
import { type Params, REQUESTS, type RequestName, type Result } from "../../protocol/requests.ts";
import { ThreadActivity } from "../../protocol/threads.ts";
import type { RequestId } from "../client.ts";
import { dial, type Endpoint, TIMEOUT_MS } from "./dial.ts";

interface Incoming {
  id?: RequestId;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { message: string };
}

type QuestionHandler = (params: never, withdrawn: AbortSignal) => Promise<unknown>;

export class RemoteAgent implements Agent {
  /** Resolves, to what the person should be told, if the connection ends before `close`. */
  readonly lost: Promise<UserError>;
  private readonly calls = new Map<RequestId, PromiseWithResolvers<unknown>>();
  private readonly questions = new Map<RequestId, AbortController>();
  private inbox: Promise<void> = Promise.resolve();
  private nextId = 0;
  private ended: UserError | undefined;

  private constructor(
    private readonly socket: WebSocket,
    private readonly endpoint: Endpoint,
    private readonly frontEnd: FrontEnd,
  ) {
    socket.onmessage = ({ data }) => {
      this.inbox = this.inbox.then(() => this.receive(JSON.parse(String(data)))).catch(() => socket.close());
    };
    this.lost = new Promise((resolve) => {
      socket.onclose = () =>
        void this.inbox.then(() => {
          if (!this.ended) resolve(this.end(`The connection to ${endpoint.name} was lost.`));
        });
    });
  }

  static async connect(endpoint: Endpoint, frontEnd: FrontEnd): Promise<RemoteAgent> {
    const agent = new RemoteAgent(await dial(endpoint), endpoint, frontEnd);
    try {
      await agent.initialize();
      return agent;
    } catch (error) {
      await agent.close();
      throw error;
    }
  }

  get name(): string {
    return this.endpoint.name;
  }

  async request<M extends RequestName>(method: M, params: Params<M>): Promise<Result<M>> {
    const result = await this.call("agent/request", { method, params: await this.endpoint.adapt(params) });
    return this.checked(REQUESTS[method].result, result, method) as Result<M>;
  }

  async overview(): Promise<ThreadActivity[]> {
    return this.checked(v.array(ThreadActivity), await this.call("agent/overview", {}), "agent/overview");
  }

  /** Turns go on in the server, and their questions wait for the next client. */
  async close(): Promise<void> {
    this.end(`The connection to ${this.endpoint.name} is closed.`);
    this.socket.close();
  }

  private async initialize(): Promise<void> {
    const silence = `The server at ${this.name} took the connection, but does not answer. Check that it is codEx's.`;
    const timer = setTimeout(() => this.end(silence), TIMEOUT_MS);
    const greeting = await this.call<{ userAgent?: unknown } | undefined>("initialize", {
      clientInfo: { name: this.frontEnd.originator, version: VERSION },
      capabilities: { experimentalApi: true, agentApi: true },
    }).finally(() => clearTimeout(timer));
    const version = String(greeting?.userAgent).match(/\/([\w.+-]+) \(codEx\)$/)?.[1];
    if (version === VERSION) return;
    // The agent's shapes change between releases, and a setting that the server ignored could be the sandbox.
    const problem = version
      ? `is codEx ${version}, and this is ${VERSION}. Restart it from this release. For the daemon, run ` +
        "codex app-server daemon restart, or codex app-server daemon update --from-cli if it is pinned."
      : "is not codEx. Start one with codEx's own codex app-server.";
    throw new UserError(`The server at ${this.name} ${problem}`);
  }

  private async call<Result>(method: string, params: object): Promise<Result> {
    if (this.ended) throw this.ended;
    const id = this.nextId++;
    const call = Promise.withResolvers<unknown>();
    this.calls.set(id, call);
    this.socket.send(JSON.stringify({ id, method, params }));
    return (await call.promise) as Result;
  }

  private checked<Schema extends v.GenericSchema>(schema: Schema, value: unknown, what: string): v.InferOutput<Schema> {
    const result = check(schema, value);
    if (result.problem === undefined) return result.output;
    throw new UserError(`The server at ${this.name} sent a bad ${what}: ${result.problem}`);
  }

  private end(why: string): UserError {
    this.ended ??= new UserError(why);
    for (const { reject } of this.calls.values()) reject(this.ended);
    for (const question of this.questions.values()) question.abort();
    return this.ended;
  }

  private async receive({ id, method, params, result, error }: Incoming): Promise<void> {
    if (this.ended) return;
    if (method === "agent/event") this.frontEnd.onEvent(this.checked(AgentEvent, params, method));
    else if (method === "serverRequest/resolved")
      this.questions.get((params as { requestId: RequestId }).requestId)?.abort();
    else if (id !== undefined && method) void this.answer(id, method, params);
    else if (id !== undefined) {
      const call = this.calls.get(id);
      this.calls.delete(id);
      if (error) call?.reject(new UserError(error.message));
      else call?.resolve(result);
      // The caller acts on an answer, such as a thread's id, before it hears what followed.
      await nextTick();
    }
  }

  private async answer(id: RequestId, method: string, params: unknown): Promise<void> {
    const name = method.replace("agent/", "") as keyof typeof QUESTIONS;
    const asked = Object.hasOwn(QUESTIONS, name) ? check(QUESTIONS[name].params, params) : undefined;
    const ask: QuestionHandler | undefined = asked && asked.problem === undefined ? this.frontEnd[name] : undefined;
    const withdrawal = new AbortController();
    this.questions.set(id, withdrawal);
    const result = (await ask?.call(this.frontEnd, params as never, withdrawal.signal)) ?? null;
    this.questions.delete(id);
    if (!withdrawal.signal.aborted) this.socket.send(JSON.stringify({ id, result }));
  }
}
