// A thread's link to its MCP servers. The code that speaks to them loads only once there is one.
import type { McpConnection } from "../../extensions/mcp/connection.ts";
import type { McpServerPool } from "../../extensions/mcp/pool.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import type { FrontEnd } from "../../protocol/agent.ts";
import type { Hook } from "../../protocol/extensions.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { Elicitation, ElicitationAnswer, McpServerDetails, McpServerStatus } from "../../protocol/mcp.ts";
import type { Params } from "../../protocol/requests.ts";
import { mayAskAboutMcp } from "../../sandbox/judge.ts";
import type { Tool } from "../../tools/tool.ts";
import { searchesTools } from "../../tools/toolset.ts";
import type { Turn } from "../turn/turn.ts";
import type { ThreadSettings } from "./settings.ts";

const NO_TOOLS: Tool[] = [];

export class McpLink {
  private loading: Promise<McpServerPool> | undefined;
  private pool: McpServerPool | undefined;
  private turn: Turn | undefined;
  /** The warnings that no turn has reported yet. */
  private readonly warnings: string[] = [];

  /** The servers start at once, and nothing waits for them. */
  constructor(
    private readonly host: Host,
    private readonly frontEnd: Pick<FrontEnd, "elicit" | "source">,
    private readonly threadId: string,
    private settings: ThreadSettings,
  ) {
    this.follow(settings).catch(() => {});
  }

  /** The array stays the same for as long as the tools do. */
  get tools(): Tool[] {
    return this.pool?.tools ?? NO_TOOLS;
  }

  /** Waits for the required servers, and briefly for the others. */
  async ready(turn: Turn, settings: ThreadSettings): Promise<void> {
    this.turn = turn;
    this.warn();
    const pool = await this.follow(settings);
    if (!pool) return;
    // `exec` has no later turn, so it waits for the tools that the model would otherwise never hear of.
    const isOnlyTurn = this.frontEnd.source === "exec";
    const searches = searchesTools(settings.config, settings.model);
    const late = await pool.ready(
      turn.signal,
      ({ omit_tools_from: omitted }) => isOnlyTurn && (!searches || omitted.length > 0),
    );
    if (!isOnlyTurn) return;
    this.warn(...late.map((name) => `The MCP server ${name} is still starting. Its tools will join when it is ready.`));
  }

  /** Waits for the servers that are still starting, if `text` may refer to their tools. */
  async awaitMentioned(text: string, signal: AbortSignal): Promise<void> {
    await this.pool?.awaitMentioned(text, signal);
  }

  /** Calls a tool for a hook, which has been trusted, so nobody is asked. */
  async call(call: NonNullable<Hook["mcpCall"]>, signal: AbortSignal): Promise<JsonObject> {
    return (await this.connectionTo(call.server)).request(
      "tools/call",
      { name: call.tool, arguments: call.input },
      signal,
    );
  }

  /** A tool that the settings leave out cannot be called. */
  async callForFrontEnd(
    { server, tool, arguments: input, _meta }: Params<"mcpServer/tool/call">,
    signal: AbortSignal,
  ): Promise<JsonObject> {
    const connection = await this.connectionTo(server);
    await connection.retry();
    if (connection.status === "ready" && !connection.tools.some(({ name }) => name === tool)) {
      throw new UserError(`tool: The MCP server ${server} offers no tool ${tool}.`);
    }
    return connection.request("tools/call", { name: tool, arguments: input ?? {}, _meta: _meta ?? undefined }, signal);
  }

  async readResource({ server, uri }: Params<"mcpServer/resource/read">, signal: AbortSignal): Promise<JsonObject> {
    return (await this.connectionTo(server)).request("resources/read", { uri }, signal);
  }

  async details(withResources: boolean, signal: AbortSignal): Promise<McpServerDetails[]> {
    const { config, extensions } = this.settings;
    const pool = await this.follow(this.settings);
    if (!pool) return [];
    const { detailsOf } = await import("../../extensions/mcp/details.ts");
    const options = { host: this.host, settings: config.settings, withResources, signal };
    return Promise.all(extensions.mcpServers.map((server) => detailsOf(server, pool.find(server.name), options)));
  }

  /** Waits first until the server named `awaited` has started or failed. */
  async status(awaited?: string): Promise<McpServerStatus[]> {
    const pool = await this.loading;
    if (awaited) await pool?.find(awaited)?.started;
    return pool?.status() ?? [];
  }

  /** Takes up changed settings, and tries again the servers that have failed. */
  async reload(settings: ThreadSettings): Promise<void> {
    await (await this.follow(settings))?.retry();
  }

  async close(): Promise<void> {
    await (await this.loading)?.close();
  }

  private async connectionTo(name: string): Promise<McpConnection> {
    const connection = (await this.loading)?.find(name);
    if (!connection) throw new UserError(`There is no MCP server named ${name}.`);
    return connection;
  }

  private async follow(settings: ThreadSettings): Promise<McpServerPool | undefined> {
    this.settings = settings;
    if (!this.loading && settings.extensions.mcpServers.length === 0) return undefined;
    const listener = { warn: this.warn.bind(this), elicit: this.elicit.bind(this) };
    this.loading ??= import("../../extensions/mcp/pool.ts").then(
      ({ McpServerPool }) => new McpServerPool(this.host, listener),
    );
    this.pool = await this.loading;
    this.pool.follow(settings.extensions.mcpServers, settings.config);
    return this.pool;
  }

  private get running(): Turn | undefined {
    return this.turn?.signal.aborted ? undefined : this.turn;
  }

  private warn(...messages: string[]): void {
    const { running, warnings } = this;
    warnings.push(...messages);
    if (running) for (const message of warnings.splice(0)) running.warn(message);
  }

  private async elicit(question: Elicitation, signal: AbortSignal): Promise<ElicitationAnswer> {
    const { frontEnd, threadId, running } = this;
    if (!frontEnd.elicit || !mayAskAboutMcp(this.settings.config.approvalPolicy)) return { action: "decline" };
    const withdrawn = running ? AbortSignal.any([signal, running.signal]) : signal;
    const answer = frontEnd.elicit({ ...question, threadId, turnId: running?.id ?? null }, withdrawn);
    return running ? running.questions.track(answer) : answer;
  }
}
