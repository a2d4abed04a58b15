// The roles that a sub-agent can be given: `agents/*.toml` beside each layer, and `[agents.NAME]`. A broken one is
// reported, and the rest still load.
import { basename, join } from "node:path";
import * as v from "valibot";
import { messageOf, UserError } from "../host/errors.ts";
import { listFolder } from "../host/files.ts";
import { FeatureValueSchema, isFeature } from "./features.ts";
import { type Layer, readLayer } from "./layer.ts";
import { withCurrentNames } from "./older-names.ts";
import { aboutKey } from "./place.ts";
import { type Settings, SettingsSchema } from "./schema.ts";
import { isTable, table, tableOf } from "./table.ts";
import { droppedKeys, parseLayers } from "./validate.ts";

const text = v.optional(v.string());
const about = { description: text, nickname_candidates: v.optional(v.array(v.string())) };

const RoleSettings = v.pick(SettingsSchema, [
  "developer_instructions",
  "model",
  "model_reasoning_effort",
  "model_reasoning_summary",
  "model_verbosity",
  "personality",
  "sandbox_mode",
  "service_tier",
]);
const RoleFile = v.object({
  ...RoleSettings.entries,
  ...about,
  name: text,
  features: v.optional(tableOf(FeatureValueSchema), {}),
  web_search: SettingsSchema.entries.web_search,
});
export const ROLE_KEYS = { ...about, config_file: text };
const Declaration = table(ROLE_KEYS);

export interface Role {
  name: string;
  description?: string;
  settings: v.InferOutput<typeof RoleSettings>;
  /** What the role turns off. A role turns nothing on. */
  limits?: { features: Partial<Record<keyof Settings["features"], boolean>>; endsSearch: boolean };
}

function readRole(path: string, warnings: string[]): Role {
  const written = readLayer(path);
  if (!written) throw new UserError(`There is no role file ${path}.`);
  const layer = withCurrentNames(written);
  const file = parseLayers(RoleFile, [layer]);
  for (const key of droppedKeys(layer.values, file)) warnings.push(aboutKey([layer], key, "has no effect in a role."));
  const off = Object.keys(file.features).filter((name) => isFeature(name) && file.features[name] === false);
  const limits = {
    // This feature restricts when it is on, unlike the others.
    features: Object.fromEntries(off.filter((name) => name !== "network_proxy").map((name) => [name, false])),
    endsSearch: file.web_search === "disabled",
  };
  return {
    limits: off.length > 0 || limits.endsSearch ? limits : undefined,
    name: file.name || basename(path, ".toml"),
    description: file.description,
    settings: v.parse(RoleSettings, file),
  };
}

/** Of two roles with one name, the later wins. */
export function loadRoles({ agents }: Settings, layers: Layer[], folders: string[], warnings: string[]): Role[] {
  const declared = Object.entries(agents).flatMap(([name, value]) => (isTable(value) ? [{ name, value }] : []));
  const files = folders
    .flatMap((folder) =>
      listFolder(join(folder, "agents"))
        .sort()
        .map((name) => join(folder, "agents", name)),
    )
    .filter((path) => path.endsWith(".toml") && !declared.some(({ value }) => value.config_file === path));

  function declare(name: string): Role {
    const schema = v.object({ agents: v.object({ [name]: Declaration }) });
    const { config_file: path, description } = parseLayers(schema, layers).agents[name] ?? {};
    const file = path ? readRole(path, warnings) : undefined;
    return {
      name,
      description: description ?? file?.description,
      settings: file?.settings ?? {},
      limits: file?.limits,
    };
  }

  const roles = new Map<string, Role>();
  for (const source of [...files, ...declared]) {
    try {
      const role = typeof source === "string" ? readRole(source, warnings) : declare(source.name);
      roles.set(role.name, role);
    } catch (error) {
      warnings.push(`${messageOf(error)} The role is left out.`);
    }
  }
  return [...roles.values()];
}
