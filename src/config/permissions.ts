// Which permission profile a thread runs under. `sandbox_mode` and `default_permissions` are two spellings of that one
// choice, so the last layer that uses either decides.
import { UserError } from "../host/errors.ts";
import type { SandboxMode } from "../protocol/choices.ts";
import { SANDBOX_MODES } from "../protocol/choices.ts";
import type { Config } from "./config.ts";
import type { Layer } from "./layer.ts";
import { aboutKey } from "./place.ts";
import type { Settings } from "./schema.ts";

export const PROFILE_OF_MODE: Record<SandboxMode, string> = {
  "read-only": ":read-only",
  "workspace-write": ":workspace",
  "danger-full-access": ":danger-full-access",
};

export function chooseProfile(layers: Layer[], settings: Settings, trust: Config["trust"]): string {
  const { sandbox_mode: mode, default_permissions: named, permissions } = settings;
  const deciding = layers.findLast(({ values }) => (values.default_permissions ?? values.sandbox_mode) !== undefined);
  if (mode && deciding?.values.default_permissions === undefined) return PROFILE_OF_MODE[mode];
  const custom = Object.keys(permissions);
  const choices = [...Object.values(PROFILE_OF_MODE), ...custom];
  if (named === undefined) {
    if (!custom.length || !layers.some(({ values }) => values.permissions)) return trust ? ":workspace" : ":read-only";
    const problem = `defines profiles, but none is chosen. Set default_permissions to one of ${choices.join(", ")}.`;
    throw new UserError(aboutKey(layers, ["permissions"], problem));
  }
  if (choices.includes(named)) return named;
  throw new UserError(
    aboutKey(layers, ["default_permissions"], `must be one of ${choices.join(", ")}, not "${named}".`),
  );
}

/** A profile's name, then that of each profile that it extends. */
function lineageOf(profile: string, permissions: Settings["permissions"]): Set<string> {
  const lineage = new Set([profile]);
  for (const name of lineage) lineage.add(permissions[name]?.extends ?? name);
  return lineage;
}

/** The tables that make up a thread's profile, its own last. */
function tablesOf({ permissionProfile, settings: { permissions } }: Config): Settings["permissions"][string][] {
  return [...lineageOf(permissionProfile, permissions)].reverse().flatMap((name) => permissions[name] ?? []);
}

/** The folders that the profile adds to the workspace, as they are written. */
export function addedRoots(config: Config): string[] {
  const roots = new Map(tablesOf(config).flatMap(({ workspace_roots }) => Object.entries(workspace_roots)));
  return [...roots.keys()].filter((path) => roots.get(path));
}

export function networkTablesOf(config: Config): Settings["permissions"][string]["network"][] {
  return tablesOf(config).map(({ network }) => network);
}

/** The weakest mode that covers all that a profile may write. */
export function sandboxModeOf(profile: string, { permissions }: Settings): SandboxMode {
  const lineage = lineageOf(profile, permissions);
  const written = [...lineage]
    .flatMap((name) => Object.entries(permissions[name]?.filesystem ?? {}))
    .filter(([, access]) => (typeof access === "string" ? [access] : Object.values(access)).includes("write"));
  if (written.some(([path]) => /^(:root|[/.]+|\/\*\*)$/.test(path))) return "danger-full-access";
  const inherited = SANDBOX_MODES.findLast((mode) => lineage.has(PROFILE_OF_MODE[mode])) ?? "read-only";
  return written.length && inherited === "read-only" ? "workspace-write" : inherited;
}
