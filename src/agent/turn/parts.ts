// Wires a turn's parts together. This is the one place that sees all of a thread's services: each part is given only
// what it needs.
import { lazy } from "../../host/lazy.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { StepTracker } from "../../rewind/turn/tracker.ts";
import type { Team } from "../../tools/agents/contracts.ts";
import { builtInTools } from "../../tools/toolset.ts";
import type { TurnHooks } from "../hooks/turn-hooks.ts";
import type { ThreadServices } from "../thread/services.ts";
import type { ThreadSettings } from "../thread/settings.ts";
import { Actions } from "./actions.ts";
import { Approvals } from "./approvals.ts";
import { ToolRunner } from "./calls.ts";
import { Compactor } from "./compaction.ts";
import { TurnModel } from "./model.ts";
import type { Turn } from "./turn.ts";

/** What a sub-agent or a reviewer borrows from the turn that it works for. */
export interface ParentTurn extends Pick<ThreadServices, "host" | "frontEnd" | "log" | "inbox" | "mcp" | "consents"> {
  turn: Turn;
  settings: ThreadSettings;
  approvals: Approvals;
  tracker: StepTracker | undefined;
}

/** What a turn needs from above, since only its owner can start threads or change the thread's settings. */
export interface TurnOwner {
  teamOf(parent: ParentTurn): Promise<Team>;
  /** `known` are the turn's settings with what the server has told of the model. */
  onModelLoaded(before: ThreadSettings, known: ThreadSettings): void;
}

export interface TurnParts {
  model: TurnModel;
  tools: ToolRunner;
  compactor: Compactor;
  asParent: ParentTurn;
}

interface Ingredients extends Pick<ParentTurn, "turn" | "settings" | "tracker"> {
  services: ThreadServices;
  hooks: TurnHooks;
  owner: TurnOwner;
  outputSchema: JsonObject | undefined;
}

export function assembleParts({
  turn,
  settings,
  services,
  hooks,
  owner,
  tracker,
  outputSchema,
}: Ingredients): TurnParts {
  const { host, frontEnd, log, inbox, shells, codeMode, mcp, consents } = services;
  const { config } = settings;
  const guard = () => consents.guardFor(settings, turn.id);
  const model = new TurnModel(turn, log, settings, frontEnd.source !== "exec", outputSchema);
  const approvals = new Approvals(turn, settings, consents, frontEnd, log);
  const asParent = { host, frontEnd, log, inbox, mcp, consents, turn, settings, approvals, tracker };
  const mayAsk = settings.mode === "plan" || config.features.default_mode_request_user_input;
  const builtIn = lazy(() =>
    builtInTools(config, settings.model, {
      shells,
      flavour: settings.shell.flavour,
      catalog: settings.catalog,
      team: lazy(() => owner.teamOf(asParent)),
      goals: async () => new (await import("../goals/store.ts")).GoalStore(log, turn.emit, config, turn),
      searchWeb: async (commands, signal) =>
        (await import("./web-search.ts")).search(turn, log, settings, commands, signal),
      generateImage: settings.hasPlan
        ? async (order, call) =>
            (await import("./image-generation.ts")).generateImage(
              { host, config, turn, log, connection: settings.client.connection },
              order,
              call,
            )
        : undefined,
      requestPermissions: async (wanted, reason, call) =>
        (await import("./permissions.ts")).requestPermissions(
          { turn, host, settings, consents, approvals },
          wanted,
          reason,
          call,
        ),
      askUser:
        mayAsk && frontEnd.requestUserInput ? (questions, call) => approvals.askUser(questions, call) : undefined,
    }),
  );
  const actions = new Actions(host, turn, config, guard, shells, approvals, tracker);
  const tools = new ToolRunner({
    turn,
    settings,
    secrets: log.secrets,
    modelText: services.modelText,
    inbox,
    hooks,
    actions,
    codeMode,
    shells,
    mcp,
    builtIn,
  });
  const compactor = new Compactor(turn, log, settings, hooks, model, () => tools.toolset.offered);
  return { model, tools, compactor, asParent };
}
