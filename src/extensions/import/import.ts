// Imports from Claude Code. A preview and an import make the same plan from the files, so a caller can only choose
// among what is there. A plan holds nothing that exists already, and one bad file costs only itself.
import { join } from "node:path";
import { loadConfig } from "../../config/load.ts";
import { messageOf } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { waitForLock } from "../../host/lock.ts";
import { resolveLinks } from "../../host/paths.ts";
import type {
  ImportChoice,
  ImportEntry,
  ImportKind,
  ImportOutcome,
  ImportPreview,
  ImportSearch,
} from "../../protocol/import.ts";
import { orWarn } from "../entries.ts";
import { planAgents, planCommands, planInstructions, planSkills } from "./documents.ts";
import { planMcpServers } from "./mcp-servers.ts";
import { type Scope, type Step, scopeOf } from "./scope.ts";
import { planSessions, type SessionSearch } from "./sessions.ts";
import { planHooks, planVariables } from "./settings.ts";

const PLANNERS: Partial<Record<ImportKind, (scope: Scope, search: SessionSearch) => Step[] | Promise<Step[]>>> = {
  AGENTS_MD: planInstructions,
  CONFIG: planVariables,
  MCP_SERVER_CONFIG: planMcpServers,
  HOOKS: planHooks,
  SKILLS: planSkills,
  COMMANDS: planCommands,
  SUBAGENTS: planAgents,
  SESSIONS: planSessions,
};

/** There is none for a project that the user distrusts, nor for the home folder, whose `.claude` is the user's own. */
function projectScope(host: Host, cwd: string, warnings: string[]): Scope | undefined {
  const config = orWarn(warnings, () => loadConfig(host, { cwd }));
  if (!config || config.projectRoot === resolveLinks(host.home)) return undefined;
  if (config.trust !== "untrusted") return scopeOf(host, config.projectRoot, warnings);
  warnings.push(`${config.projectRoot} is left out: the project is not trusted.`);
  return undefined;
}

async function plan(scope: Scope, kind: ImportKind, search: SessionSearch): Promise<Step[]> {
  try {
    return (await PLANNERS[kind]?.(scope, search)) ?? [];
  } catch (error) {
    scope.warnings.push(messageOf(error));
    return [];
  }
}

const entryOf = ({ apply: _, ...step }: Step, itemType: ImportKind, { root }: Scope): ImportEntry => ({
  itemType,
  cwd: root,
  ...step,
});

export async function previewImport(host: Host, search: ImportSearch): Promise<ImportPreview> {
  const warnings: string[] = [];
  const projects = (search.cwds ?? []).flatMap((cwd) => projectScope(host, cwd, warnings) ?? []);
  const scopes = [...(search.includeHome ? [scopeOf(host, null, warnings)] : []), ...projects];
  const entries: ImportEntry[] = [];
  for (const scope of new Map(scopes.map((scope) => [scope.root, scope])).values()) {
    for (const kind of Object.keys(PLANNERS) as ImportKind[]) {
      for (const step of await plan(scope, kind, search)) entries.push(entryOf(step, kind, scope));
    }
  }
  return { entries, warnings: [...new Set(warnings)] };
}

export async function runImport(host: Host, choices: ImportChoice[]): Promise<ImportOutcome> {
  using _ = await waitForLock(join(host.codexHome, "locks", "import.lock"), "exclusive");
  const outcome: ImportOutcome = { imported: [], failures: [] };
  for (const { itemType, cwd, names } of choices) {
    const fail = (message: string, source: string | null = null) =>
      outcome.failures.push({ itemType, cwd, source, message });
    const warnings: string[] = [];
    const scope = cwd ? projectScope(host, cwd, warnings) : scopeOf(host, null, warnings);
    const planned = scope ? await plan(scope, itemType, { names }) : [];
    const steps = planned.filter(({ name }) => names?.includes(name) ?? true);
    if (!PLANNERS[itemType]) fail(`codEx does not import ${itemType}.`);
    // A warning is a failure only if it may explain why something that was chosen is missing.
    if (steps.length < (names?.length ?? 1)) for (const warning of new Set(warnings)) fail(warning);
    for (const step of steps) {
      try {
        await step.apply();
        if (scope) outcome.imported.push(entryOf(step, itemType, scope));
      } catch (error) {
        fail(`Cannot import ${step.source}: ${messageOf(error)}`, step.source);
      }
    }
  }
  return outcome;
}
