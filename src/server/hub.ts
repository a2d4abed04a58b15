// Shares one agent among clients: which threads are loaded, who subscribes to each, and who hears of each event.
import type { Host } from "../host/host.ts";
import { ORIGINATOR } from "../host/identity.ts";
import type { Agent, FrontEnd } from "../protocol/agent.ts";
import type { AgentEvent } from "../protocol/events.ts";
import type { Params } from "../protocol/requests.ts";
import type { ThreadInfo } from "../protocol/threads.ts";
import type { Client } from "./client.ts";
import { questionHandlers } from "./question-requests.ts";
import { Questions } from "./questions.ts";
import type { ThreadStatus } from "./shapes.ts";

/** How long a thread stays loaded with no client and nothing to do. */
const IDLE_UNLOAD_MS = 30 * 60_000;

export interface LoadedThread {
  info: ThreadInfo;
  /** The time of loading, in seconds since 1970. */
  loadedAt: number;
  clients: Set<Client>;
  /** The turn that is running. */
  turnId?: string;
  expiry?: Timer;
}

export interface HubOptions {
  host: Host;
  connect(frontEnd: FrontEnd): Agent;
}

export class ClientHub {
  readonly host: Host;
  readonly frontEnd: FrontEnd;
  readonly agent: Agent;
  readonly clients = new Set<Client>();
  readonly loaded = new Map<string, LoadedThread>();
  readonly questions: Questions = new Questions(
    (threadId) => this.subscribers(threadId),
    (threadId) => this.announceStatus(this.rootOf(threadId)),
  );
  /** For each sub-agent, the loaded thread that it works for. */
  private readonly roots = new Map<string, string>();
  /** The threads that are being loaded or unloaded. Each promise settles when that is over, and never fails. */
  private readonly changing = new Map<string, Promise<unknown>>();

  constructor(
    { host, connect }: HubOptions,
    private readonly translate: (event: AgentEvent) => void,
  ) {
    this.host = host;
    const onEvent = (event: AgentEvent) => this.relay(event);
    this.frontEnd = {
      originator: ORIGINATOR,
      source: "vscode",
      runsQueue: true,
      onEvent,
      ...questionHandlers(this.questions),
    };
    this.agent = connect(this.frontEnd);
  }

  /** The clients that have the thread open, or without a thread all of them. */
  subscribers(threadId?: string): Iterable<Client> {
    return threadId === undefined ? this.clients : (this.loaded.get(this.rootOf(threadId))?.clients ?? []);
  }

  /** Notifies the clients that use Codex's shapes. */
  notify(method: string, params: object, threadId?: string): void {
    for (const client of this.subscribers(threadId)) if (!client.capabilities?.agentApi) client.notify(method, params);
  }

  status(threadId: string): ThreadStatus {
    const thread = this.loaded.get(threadId);
    if (!thread) return { type: "notLoaded" };
    const waiting = this.questions.waiting.filter((question) => this.rootOf(question.threadId) === threadId);
    if (!thread.turnId && waiting.length === 0) return { type: "idle" };
    return { type: "active", activeFlags: [...new Set(waiting.map(({ flag }) => flag))] };
  }

  async open<M extends "thread/start" | "thread/fork" | "thread/resume">(
    client: Client,
    method: M,
    params: Params<M>,
  ): Promise<LoadedThread> {
    const info = await this.agent.request(method, params, client.caller);
    const thread: LoadedThread = { info, loadedAt: Math.floor(Date.now() / 1000), clients: new Set() };
    this.loaded.set(info.id, thread);
    this.join(client, thread);
    return thread;
  }

  /** A thread that is already loaded is joined as it is. */
  async resume(client: Client, params: Params<"thread/resume">): Promise<LoadedThread> {
    const { thread, config } = params;
    const named = "idOrName" in thread ? this.loaded.get(thread.idOrName) : undefined;
    const id = named?.info.id ?? (await this.agent.request("thread/read", { thread, cwd: config.cwd })).id;
    while (this.changing.has(id)) await this.changing.get(id);
    const loaded = this.loaded.get(id);
    if (!loaded) return this.change(id, this.open(client, "thread/resume", { ...params, thread: { idOrName: id } }));
    // The client joins first, or the thread could be unloaded meanwhile.
    this.join(client, loaded);
    loaded.info = await this.agent.request("thread/info", { threadId: id });
    return loaded;
  }

  /** The last client to leave unloads the thread, unless it is stored and at work. */
  async leave(client: Client, threadId: string): Promise<void> {
    const thread = this.loaded.get(threadId);
    if (!thread?.clients.delete(client)) return;
    this.questions.forget(client, (id) => this.rootOf(id) === threadId);
    if (thread.clients.size > 0) return;
    if (!thread.info.path || this.status(threadId).type === "idle") await this.unload(threadId);
  }

  async disconnect(client: Client): Promise<void> {
    this.clients.delete(client);
    client.close();
    await Promise.allSettled([...this.loaded.keys()].map((threadId) => this.leave(client, threadId)));
  }

  /** Archiving and deleting unload the thread, whoever has it open. */
  async archiveOrDelete(method: "thread/archive" | "thread/delete", threadId: string): Promise<{ warnings: string[] }> {
    const result = await this.agent.request(method, { threadId });
    this.warn(threadId, result);
    this.drop(threadId);
    this.notify(method === "thread/archive" ? "thread/archived" : "thread/deleted", { threadId });
    return result;
  }

  warn(threadId: string, { warnings }: { warnings: string[] }): void {
    for (const message of warnings) this.notify("warning", { threadId, message });
  }

  private async unload(threadId: string): Promise<void> {
    this.drop(threadId);
    await this.change(threadId, this.agent.request("thread/unsubscribe", { threadId }));
    this.notify("thread/closed", { threadId });
  }

  /** Whoever resumes the thread waits for `work`. */
  private change<T>(threadId: string, work: Promise<T>): Promise<T> {
    const over = () => this.changing.delete(threadId);
    this.changing.set(threadId, work.then(over, over));
    return work;
  }

  private drop(threadId: string): void {
    clearTimeout(this.loaded.get(threadId)?.expiry);
    for (const [id, root] of this.roots) if (root === threadId) this.roots.delete(id);
    if (this.loaded.delete(threadId)) this.announceStatus(threadId);
  }

  private join(client: Client, thread: LoadedThread): void {
    if (this.clients.has(client)) thread.clients.add(client);
    this.scheduleUnload(thread);
    this.questions.offer();
  }

  private scheduleUnload(thread: LoadedThread): void {
    const { id } = thread.info;
    clearTimeout(thread.expiry);
    if (thread.clients.size > 0 || this.status(id).type !== "idle") return;
    thread.expiry = setTimeout(() => this.unload(id).catch(() => {}), IDLE_UNLOAD_MS).unref();
  }

  private rootOf(threadId: string): string {
    return this.roots.get(threadId) ?? threadId;
  }

  private announceStatus(threadId: string): void {
    const status = this.status(threadId);
    for (const client of this.clients) client.notify("thread/status/changed", { threadId, status });
    const thread = this.loaded.get(threadId);
    if (thread) this.scheduleUnload(thread);
  }

  private relay(event: AgentEvent): void {
    const threadId = "threadId" in event ? event.threadId : undefined;
    const thread = threadId === undefined ? undefined : this.loaded.get(threadId);
    if ("item" in event && event.item.type === "subAgentActivity" && !this.loaded.has(event.item.agentThreadId)) {
      this.roots.set(event.item.agentThreadId, this.rootOf(event.threadId));
    }
    if (thread && event.type === "thread/settings/updated") thread.info = event.info;
    if (thread && event.type === "thread/name/updated") thread.info.name = event.name;
    if (thread && (event.type === "turn/started" || event.type === "turn/completed")) {
      thread.turnId = event.type === "turn/started" ? event.turnId : undefined;
      this.announceStatus(event.threadId);
    }
    for (const client of this.subscribers(threadId))
      if (client.capabilities?.agentApi) client.notify("agent/event", event);
    this.translate(event);
  }
}
