// The MCP servers of one thread, and the tools that they add up to.
import type { Config } from "../../config/config.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { settlesWithin } from "../../host/waiting.ts";
import type { McpServerStatus } from "../../protocol/mcp.ts";
import type { Tool } from "../../tools/tool.ts";
import { McpConnection, type McpListener, statusOf } from "./connection.ts";
import { resourceTools } from "./resources.ts";
import { searchTool } from "./search.ts";
import type { McpServer } from "./servers.ts";
import { namespacesOf, serverTools } from "./tools.ts";
import { orAborted } from "./waiting.ts";

const USUAL_GRACE_MS = 1000;

/** What a running server depends on. Approvals can change under it. */
const identityOf = (server: McpServer, cwd: string): string =>
  JSON.stringify({ ...server, tools: null, default_tools_approval_mode: null, from: server.url ? null : cwd });

export class McpServerPool {
  private servers: McpServer[] = [];
  private connections = new Map<string, McpConnection>();
  private graceMs: number | undefined;
  private cachedTools: Tool[] | undefined;
  private readonly closings: Promise<void>[] = [];

  constructor(
    private readonly host: Host,
    private readonly listener: Omit<McpListener, "toolsChanged">,
  ) {}

  /** What is not deferred follows from the settings alone, so the model's prompt stays the same as servers arrive. */
  get tools(): Tool[] {
    const { all } = this;
    this.cachedTools ??= all.length > 0 ? [...resourceTools(all), searchTool(all), ...serverTools(all)] : [];
    return this.cachedTools;
  }

  private get all(): McpConnection[] {
    return [...this.connections.values()];
  }

  /** Starts and stops servers to match the list. A server whose settings have not changed keeps running. */
  follow(servers: McpServer[], config: Config): void {
    if (servers === this.servers) return;
    const before = this.connections;
    const toolsChanged = () => {
      this.cachedTools = undefined;
    };
    this.connections = new Map();
    for (const server of servers.filter(({ enabled }) => enabled)) {
      const identity = identityOf(server, config.cwd);
      const connection =
        before.get(identity) ?? new McpConnection(server, config, this.host, { ...this.listener, toolsChanged });
      connection.server = server;
      this.connections.set(identity, connection);
      before.delete(identity);
    }
    this.closings.push(...before.values().map((connection) => connection.close()));
    this.servers = servers;
    this.graceMs = config.settings.mcp_optional_startup_grace_ms;
    toolsChanged();
  }

  /**
   * Throws if a required server cannot be started. Unless the user has set a grace period, the servers that `isNeeded`
   * picks are waited for in full. Resolves to the names of those that this call has stopped waiting for.
   */
  async ready(signal: AbortSignal, isNeeded: (server: McpServer) => boolean): Promise<string[]> {
    const fresh = this.all.filter(({ wasAwaited }) => !wasAwaited);
    const required = this.all.filter(({ server }) => server.required);
    const starts = required.map((each) => (fresh.includes(each) ? each.started : each.retry()));
    for (const connection of fresh) connection.wasAwaited = true;
    const { graceMs } = this;
    const optional = fresh.map(({ server, started }) =>
      graceMs === 0 || (graceMs === undefined && isNeeded(server))
        ? started
        : settlesWithin(started, graceMs ?? USUAL_GRACE_MS),
    );
    await orAborted(Promise.all([...starts, ...optional]), signal);
    const failures = required.filter(({ status }) => status === "failed").map(({ failure }) => failure);
    if (failures.length > 0) throw new UserError(failures.join("\n"));
    return fresh.filter(({ status }) => status === "starting").map(({ server }) => server.name);
  }

  /** Waits for the servers that are still starting, if `text` may refer to their tools. */
  async awaitMentioned(text: string, signal: AbortSignal): Promise<void> {
    if (this.all.every(({ status }) => status !== "starting")) return;
    const mentioned = namespacesOf(this.all).filter(({ name }) => text.includes(name) || text.includes("ALL_TOOLS"));
    await orAborted(Promise.all(mentioned.map(({ connection }) => connection.started)), signal);
  }

  find(name: string): McpConnection | undefined {
    return this.all.find(({ server }) => server.name === name);
  }

  async retry(): Promise<void> {
    await Promise.all(this.all.map((connection) => connection.retry()));
  }

  status(): McpServerStatus[] {
    return this.servers.map((server) => {
      const connection = this.all.find((each) => each.server === server);
      return {
        ...statusOf(server, connection),
        tools: connection?.tools.map(({ name, description }) => ({ name, description })) ?? [],
      };
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.closings, ...this.all.map((connection) => connection.close())]);
  }
}
