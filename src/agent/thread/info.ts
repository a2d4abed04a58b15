// A loaded thread as a front end sees it.

import { currentBranch, findRepository } from "../../host/git.ts";
import { usableContext } from "../../model/catalog/catalog.ts";
import { reasoningEffort, serviceTier } from "../../model/wires/request-parts.ts";
import type { ThreadInfo } from "../../protocol/threads.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { originOf } from "../../rollout/meta.ts";
import type { ThreadSettings } from "./settings.ts";

export function describeThread(log: ThreadLog, settings: ThreadSettings, name: string | undefined): ThreadInfo {
  const { config, model, client, chosenSandbox } = settings;
  const { hide_agent_reasoning: hide, show_raw_agent_reasoning: raw } = config.settings;
  const repository = findRepository(config.cwd);
  // Until the server is asked, the last turn knows best.
  const remembered =
    !settings.isModelKnown &&
    !model.served_window &&
    log.conversation.model === model.slug &&
    log.conversation.usage?.modelContextWindow;
  return {
    id: log.meta.id,
    path: log.path,
    forkedFromId: log.meta.forked_from_id ?? null,
    ...originOf(log.meta),
    name: name ?? null,
    cwd: config.cwd,
    config: settings.request,
    projectRoot: config.projectRoot,
    branch: (repository && currentBranch(repository)) ?? null,
    mode: settings.mode,
    model: model.slug,
    modelDisplayName: model.display_name ?? model.slug,
    modelProvider: client.provider.id,
    reasoningEffort: reasoningEffort(model, config) ?? null,
    serviceTier: serviceTier(model, config) ?? null,
    contextWindow: remembered || usableContext(model),
    instructionFiles: settings.instructionFiles,
    approvalPolicy: config.approvalPolicy,
    approvalsReviewer: config.approvalsReviewer,
    permissionProfile: config.permissionProfile,
    writableRoots: chosenSandbox.writableRoots,
    networkAccess: chosenSandbox.network,
    showReasoning: hide ? "none" : raw ? "raw" : "summary",
    usage: log.conversation.usage,
    warnings: [...settings.warnings, ...log.warnings],
  };
}
