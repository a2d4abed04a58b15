// The hooks of one thread, across its turns. Without a hook for an event, nothing more is loaded.
import type { Host } from "../../host/host.ts";
import type { StepTracker } from "../../rewind/turn/tracker.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import type { Inbox } from "../thread/inbox.ts";
import type { McpLink } from "../thread/mcp.ts";
import type { ThreadSettings } from "../thread/settings.ts";
import type { Turn } from "../turn/turn.ts";
import type { HookRunner } from "./runner.ts";
import { type HookSession, TurnHooks } from "./turn-hooks.ts";

export class ThreadHooks {
  private readonly session: HookSession;
  private runner: Promise<HookRunner> | undefined;

  constructor(
    private readonly host: Host,
    private readonly log: ThreadLog,
    private readonly inbox: Inbox,
    private readonly mcp: McpLink,
    subagent: HookSession["subagent"],
  ) {
    this.session = {
      subagent,
      source: log.conversation.history.length > 0 ? "resume" : "startup",
      commands: new Map(),
    };
  }

  during(turn: Turn, settings: ThreadSettings, tracker: () => StepTracker | undefined): TurnHooks {
    const { host, log, inbox, mcp } = this;
    const loadRunner = () => {
      this.runner ??= import("./runner.ts").then(
        ({ HookRunner }) => new HookRunner(host, settings.config, log, inbox, mcp),
      );
      return this.runner;
    };
    return new TurnHooks({ turn, settings, tracker }, this.session, log, inbox, loadRunner);
  }

  async close(): Promise<void> {
    await this.session.runSessionEndHooks?.();
    await (await this.runner)?.close();
  }
}
