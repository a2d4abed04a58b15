// What lasts as long as a thread. A thread is given these when it is made, and closes them when it is closed.
import type { Host } from "../../host/host.ts";
import type { FrontEnd } from "../../protocol/agent.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { toolOutputsFolder } from "../../sandbox/policy.ts";
import { Shells } from "../../shell/terminals.ts";
import { CodeMode } from "../../tools/code-mode/code-mode.ts";
import { ThreadHooks } from "../hooks/thread-hooks.ts";
import type { HookSession } from "../hooks/turn-hooks.ts";
import { Consents } from "./consents.ts";
import { takeEndedCommands } from "./ended-commands.ts";
import { Inbox } from "./inbox.ts";
import { McpLink } from "./mcp.ts";
import { ModelText } from "./model-text.ts";
import { learnSecrets, type ThreadSettings } from "./settings.ts";
import { ThreadSnapshots } from "./snapshots.ts";

/** What a sub-agent's thread takes over from the thread that it works for. */
export interface Borrowed {
  mcp: McpLink;
  consents: Consents;
  tracker: ThreadSnapshots["borrowed"];
  subagent: HookSession["subagent"];
}

export class ThreadServices {
  readonly inbox = new Inbox();
  readonly shells: Shells;
  readonly modelText: ModelText;
  readonly codeMode: CodeMode;
  readonly mcp: McpLink;
  readonly hooks: ThreadHooks;
  readonly consents: Consents;
  readonly snapshots: ThreadSnapshots;

  constructor(
    readonly host: Host,
    readonly frontEnd: Omit<FrontEnd, "originator">,
    readonly log: ThreadLog,
    private settings: ThreadSettings,
    private readonly borrowed?: Borrowed,
  ) {
    const { secrets, meta } = log;
    learnSecrets(secrets, host, settings);
    this.shells = new Shells(host, settings.config, { threadId: meta.id, withheld: settings.withheld, secrets });
    this.modelText = new ModelText(toolOutputsFolder(settings.config, host), log);
    this.codeMode = new CodeMode(host);
    this.mcp = borrowed?.mcp ?? new McpLink(host, frontEnd, meta.id, settings);
    this.hooks = new ThreadHooks(host, log, this.inbox, this.mcp, borrowed?.subagent);
    this.consents = borrowed?.consents ?? new Consents(host);
    this.snapshots = new ThreadSnapshots(host, log, borrowed?.tracker);
  }

  reconfigure(settings: ThreadSettings): void {
    if (settings.client !== this.settings.client) this.settings.client.close();
    this.settings = settings;
    learnSecrets(this.log.secrets, this.host, settings);
    this.shells.reconfigure(settings.config, settings.withheld);
    this.consents.onRulesRead();
  }

  /** A turn saves its outputs where its own sandbox can read them, even if the thread's settings change meanwhile. */
  beginTurn({ config }: ThreadSettings): void {
    this.shells.beginTurn();
    this.modelText.folder = toolOutputsFolder(config, this.host);
  }

  async close(): Promise<void> {
    this.codeMode.close();
    this.settings.client.close();
    await Promise.all([
      this.shells.close(),
      this.hooks.close(),
      this.snapshots.close(),
      !this.borrowed && this.mcp.close(),
    ]);
    if (!this.borrowed) this.recordEndedCommands();
    this.log.close();
  }

  /** If the thread is resumed, the model must not think that its server still runs. */
  private recordEndedCommands(): void {
    try {
      const notices = takeEndedCommands(this.shells, this.modelText, this.settings);
      if (notices.length > 0) this.log.remember(...notices);
    } catch {
      // The log cannot be written, which the last turn has reported. The thread must still close.
    }
  }
}
