// A running turn: what its parts share, and their one way to tell the front end and the log what happened.

import type { Host } from "../../host/host.ts";
import type { FrontEnd, Permissions, TurnEvent } from "../../protocol/agent.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { itemRecord } from "../../rollout/transcript.ts";
import type { Shells } from "../../shell/terminals.ts";
import type { Team } from "../../tools/agents/contracts.ts";
import type { CodeMode } from "../../tools/code-mode/code-mode.ts";
import type { Tool } from "../../tools/tool.ts";
import { chooseTools, type Toolset } from "../../tools/toolset.ts";
import type { ThreadHooks } from "../hooks/hooks.ts";
import type { Inbox } from "../thread/inbox.ts";
import type { McpLink } from "../thread/mcp.ts";
import type { Setup } from "../thread/settings.ts";
import { OpenQuestions } from "./open-questions.ts";
import { TurnSnapshots } from "./snapshots.ts";

/** What lasts as long as the thread. */
export interface Workbench {
  host: Host;
  frontEnd: FrontEnd;
  log: ThreadLog;
  shells: Shells;
  codeMode: CodeMode;
  mcp: McpLink;
  hooks: ThreadHooks;
  /** What the person has approved for the rest of the session. */
  approved: Set<string>;
  /** Each holds only under the confinement that it widened, and one with a `turnId` only in that turn. */
  granted: (Permissions & { confinement: string; turnId?: string })[];
  /** Folders that rewind has said it will not take on. */
  uncapturable: Set<string>;
  inbox: Inbox;
  overseer: Overseer;
}

/** What starts threads and turns, and so is handed to a thread from above. */
export interface Overseer {
  teamOf(turn: Turn): Promise<Team>;
  ended?(turn: Turn, status: "completed" | "interrupted" | "failed"): void;
}

export class Turn {
  readonly id: string = Bun.randomUUIDv7();
  readonly startedAt: number = Date.now();
  /** Sub-agents at work. They stop with the turn, which waits for them before its closing snapshot. */
  readonly delegated: Promise<unknown>[] = [];
  readonly snapshots: TurnSnapshots;
  readonly questions = new OpenQuestions();
  /** The words of the messages that it has taken in, and of the latest reply. */
  readonly prompts: string[] = [];
  lastReply: string | null = null;
  /** Set when something outside the turn loop has failed the turn. */
  failure: unknown;
  private chosen: { mcp: Tool[]; tools: Toolset } | undefined;
  private readonly controller = new AbortController();
  /** Fires when the turn is interrupted, fails or ends. */
  readonly signal: AbortSignal = this.controller.signal;
  /** Fires only when the person interrupts. */
  readonly interruption = new AbortController();

  constructor(
    readonly bench: Workbench,
    readonly setup: Setup,
    readonly outputSchema?: JsonObject,
  ) {
    this.snapshots = new TurnSnapshots(this);
  }

  /** An MCP server's tools can arrive at any time. */
  get tools(): Toolset {
    const { bench, setup } = this;
    const mcp = bench.mcp.tools;
    if (this.chosen?.mcp === mcp) return this.chosen.tools;
    const mayAsk = setup.mode === "plan" || setup.config.features.default_mode_request_user_input;
    const canAsk = mayAsk && bench.frontEnd.requestUserInput !== undefined;
    const tools = chooseTools(setup.config, setup.model, bench.codeMode, canAsk, setup.shell.flavour, mcp);
    this.chosen = { mcp, tools };
    return tools;
  }

  /** Never throws, since processes report from callbacks. If the log cannot be written, the turn fails. */
  report(given: TurnEvent): void {
    const { log, frontEnd } = this.bench;
    const event = log.secrets.maskAll(given);
    if (event.type === "item/completed" && event.item.type === "agentMessage") this.lastReply = event.item.text;
    try {
      if (event.type === "item/completed") log.append(itemRecord(log.meta, this.id, event.item));
    } catch (error) {
      this.failure ??= error;
      this.stop();
    }
    frontEnd.onEvent({ ...event, threadId: log.meta.id, turnId: this.id });
  }

  stop(): void {
    this.controller.abort();
  }
}
