// A thread's link to its MCP servers. The code that speaks to them loads only once there is one.
import type { Hub } from "../../extensions/mcp/hub.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import type { FrontEnd } from "../../protocol/agent.ts";
import type { Hook } from "../../protocol/extensions.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { Elicitation, ElicitationAnswer, McpServerStatus } from "../../protocol/mcp.ts";
import { mayAskAboutMcp, type Tool } from "../../tools/tool.ts";
import type { Turn } from "../turn/turn.ts";
import type { Setup } from "./settings.ts";

const NO_TOOLS: Tool[] = [];

export class McpLink {
  private loading: Promise<Hub> | undefined;
  private hub: Hub | undefined;
  private turn: Turn | undefined;
  /** Those that no turn has reported yet. */
  private readonly warnings: string[] = [];

  /** The servers start at once, and nothing waits for them. */
  constructor(
    private readonly host: Host,
    private readonly frontEnd: FrontEnd,
    private readonly threadId: string,
    private setup: Setup,
  ) {
    this.follow(setup).catch(() => {});
  }

  /** The same array for as long as the tools are the same. */
  get tools(): Tool[] {
    return this.hub?.tools ?? NO_TOOLS;
  }

  /** Waits for the required servers, and briefly for the others. */
  async ready(turn: Turn): Promise<void> {
    this.turn = turn;
    this.warn();
    await (await this.follow(turn.setup))?.ready(turn.signal);
  }

  /** For a hook. It has been trusted, so nobody is asked. */
  async call(call: NonNullable<Hook["mcpCall"]>, signal: AbortSignal): Promise<JsonObject> {
    const connection = (await this.loading)?.find(call.server);
    if (!connection) throw new UserError(`There is no MCP server named ${call.server}.`);
    return connection.request("tools/call", { name: call.tool, arguments: call.input }, signal);
  }

  async status(): Promise<McpServerStatus[]> {
    return (await this.loading)?.status() ?? [];
  }

  /** Takes up changed settings, and tries again the servers that have failed. */
  async reload(setup: Setup): Promise<void> {
    await (await this.follow(setup))?.retry();
  }

  async close(): Promise<void> {
    await (await this.loading)?.close();
  }

  private async follow(setup: Setup): Promise<Hub | undefined> {
    this.setup = setup;
    if (!this.loading && setup.extensions.mcpServers.length === 0) return undefined;
    const listener = { warn: this.warn.bind(this), elicit: this.elicit.bind(this) };
    this.loading ??= import("../../extensions/mcp/hub.ts").then(({ Hub }) => new Hub(this.host, listener));
    this.hub = await this.loading;
    this.hub.follow(setup.extensions.mcpServers, setup.config);
    return this.hub;
  }

  private get running(): Turn | undefined {
    return this.turn?.signal.aborted ? undefined : this.turn;
  }

  private warn(...messages: string[]): void {
    const { running, warnings } = this;
    warnings.push(...messages);
    if (running) for (const message of warnings.splice(0)) running.report({ type: "warning", message });
  }

  private async elicit(question: Elicitation, signal: AbortSignal): Promise<ElicitationAnswer> {
    const { frontEnd, threadId, running } = this;
    if (!frontEnd.elicit || !mayAskAboutMcp(this.setup.config)) return { action: "decline" };
    const withdrawn = running ? AbortSignal.any([signal, running.signal]) : signal;
    const answer = frontEnd.elicit({ ...question, threadId, turnId: running?.id ?? null }, withdrawn);
    return running ? running.questions.track(answer) : answer;
  }
}
