// The life of one MCP server. Every wait has a limit, and a server that dies is started again by the next call.
import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ResultSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Config } from "../../config/config.ts";
import { checkNesting } from "../../host/documents.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { LONGEST_TIMER_MS, settlesWithin } from "../../host/waiting.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { McpServerStatus } from "../../protocol/mcp.ts";
import { type Elicit, listTools, newClient, until } from "./client.ts";
import { HttpTransport, httpTransport } from "./http.ts";
import type { ListedTool } from "./listing.ts";
import { restoreNumbersOn } from "./numbers.ts";
import { isHttp, type McpServer } from "./servers.ts";
import { StdioTransport } from "./stdio.ts";
import { Deadline, orAborted } from "./waiting.ts";

const STARTUP_SECONDS = 30;
const TOOL_SECONDS = 300;
const RELIST_MS = 2000;
const REFUSAL_MS = 2000;
const TERMINATE_MS = 200;
const LONGEST_REASON = 1200;

export interface McpListener {
  elicit: Elicit;
  warn(message: string): void;
  toolsChanged(): void;
}

interface Session {
  client: Client;
  transport: StdioTransport | HttpTransport;
  openCalls: Set<Promise<unknown>>;
}

function reasonOf(error: unknown, session: Session | undefined): string {
  return (session?.transport.closeReason ?? messageOf(error)).slice(0, LONGEST_REASON);
}

export class McpConnection {
  status: "starting" | "ready" | "failed" = "starting";
  error: string | null = null;
  /** The tools stay on offer after the server has died, since a call restarts it. */
  tools: ListedTool[] = [];
  /** This promise never rejects. */
  started: Promise<void>;
  /** A turn has waited for this server to start, so a slow server delays no later turn. */
  wasAwaited = false;
  private session: Session | undefined;
  private openQuestions = 0;
  private relisted: Promise<void> = Promise.resolve();
  private readonly closing = new AbortController();

  constructor(
    public server: McpServer,
    private readonly config: Config,
    private readonly host: Host,
    private readonly listener: McpListener,
  ) {
    this.started = this.start();
  }

  get instructions(): string | undefined {
    return this.session?.client.getInstructions();
  }

  /** What the server said of itself when it started. */
  get greeting(): { serverInfo: unknown; serverCapabilities: unknown } {
    const client = this.session?.client;
    return {
      serverInfo: client?.getServerVersion() ?? null,
      serverCapabilities: client?.getServerCapabilities() ?? null,
    };
  }

  get hasResources(): boolean {
    return this.session?.client.getServerCapabilities()?.resources !== undefined;
  }

  get failure(): string {
    return `The MCP server ${this.server.name} did not start. ${this.error}`;
  }

  /** Starts the server again if it has failed. */
  retry(): Promise<void> {
    if (this.status === "failed") this.started = this.start();
    return this.started;
  }

  async request(method: string, params: JsonObject, signal: AbortSignal, isRepeat = false): Promise<JsonObject> {
    await orAborted(this.retry(), signal);
    const { session, server } = this;
    if (this.status === "failed" || !session) throw new UserError(this.failure);
    const seconds = server.tool_timeout_sec ?? TOOL_SECONDS;
    using deadline = new Deadline(seconds, signal, () => this.openQuestions > 0);
    try {
      const call = session.client.request({ method, params }, ResultSchema, until(deadline.signal));
      session.openCalls.add(call);
      const result = await call.finally(() => session.openCalls.delete(call));
      // Tools that this call has added belong in the model's very next request.
      await settlesWithin(this.relisted, RELIST_MS);
      return checkNesting(result, "Its answer") as JsonObject;
    } catch (error) {
      // A server that has forgotten the session did nothing, so it is safe to ask again in a new one.
      if (!isRepeat && (await this.isForgotten(session, error, deadline.signal))) {
        if (this.session === session && this.status === "ready") this.status = "failed";
        return this.request(method, params, signal, true);
      }
      const late = `It gave no answer within ${seconds} s, its tool_timeout_sec.`;
      throw new UserError(
        `The MCP server ${server.name} failed. ${deadline.hasPassed ? late : reasonOf(error, session)}`,
      );
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.end();
  }

  /** Many servers answer an unknown session with 400, as they do a bad request. A ping tells the two apart. */
  private async isForgotten(session: Session, error: unknown, signal: AbortSignal): Promise<boolean> {
    if (!(error instanceof StreamableHTTPError)) return false;
    if (error.code !== 400) return error.code === 404;
    return session.client.ping(until(signal)).then(
      () => false,
      (refusal) => refusal instanceof StreamableHTTPError || this.session !== session || this.status !== "ready",
    );
  }

  private async start(): Promise<void> {
    const { server, config, host, listener } = this;
    const seconds = server.startup_timeout_sec ?? (server.startup_timeout_ms ?? STARTUP_SECONDS * 1000) / 1000;
    using deadline = new Deadline(seconds, this.closing.signal, () => this.openQuestions > 0);
    Object.assign(this, { status: "starting", error: null });
    try {
      // The other calls of a forgotten session are about to be refused, and only then can they be repeated.
      if (this.session) await settlesWithin(Promise.allSettled(this.session.openCalls), REFUSAL_MS);
      await this.end();
      deadline.signal.throwIfAborted();
      const transport = isHttp(server)
        ? httpTransport(server, config.settings, host)
        : new StdioTransport(server, config, host);
      restoreNumbersOn(transport);
      const session = {
        client: newClient(server.name, this.elicit),
        transport,
        openCalls: new Set<Promise<unknown>>(),
      };
      const { client } = session;
      this.session = session;
      client.onclose = () => {
        if (this.session !== session || this.status !== "ready") return;
        Object.assign(this, { status: "failed", error: reasonOf("It closed the connection.", session) });
      };
      const relist = async () => {
        await this.started;
        using deadline = new Deadline(seconds, this.closing.signal);
        await this.list(client, deadline.signal);
      };
      client.setNotificationHandler(ToolListChangedNotificationSchema, () => {
        // If the new list cannot be had, the old one stands.
        this.relisted = relist().catch(() => {});
      });
      await orAborted(client.connect(transport, { timeout: LONGEST_TIMER_MS }), deadline.signal);
      await this.list(client, deadline.signal);
      this.status = "ready";
    } catch (error) {
      const late = `It was not ready within ${seconds} s, its startup_timeout_sec.`;
      Object.assign(this, { status: "failed", error: deadline.hasPassed ? late : reasonOf(error, this.session) });
      void this.end();
      if (!server.required && !this.closing.signal.aborted) listener.warn(this.failure);
    }
  }

  private async list(client: Client, signal: AbortSignal): Promise<void> {
    this.tools = await listTools(client, this.server, signal);
    this.listener.toolsChanged();
  }

  private readonly elicit: Elicit = async (question, withdrawn) => {
    this.openQuestions++;
    return this.listener.elicit(question, withdrawn).finally(() => this.openQuestions--);
  };

  private async end(): Promise<void> {
    const transport = this.session?.transport;
    if (transport instanceof HttpTransport) {
      await settlesWithin(transport.terminateSession(), TERMINATE_MS);
    }
    await transport?.close();
  }
}

/** A disabled server has no connection. */
export function statusOf(server: McpServer, connection: McpConnection | undefined): Omit<McpServerStatus, "tools"> {
  return {
    name: server.name,
    status: connection?.status ?? "disabled",
    error: connection?.error ?? server.disabledReason ?? null,
  };
}
