// Which project a folder belongs to, how far the user trusts it, and what its own files may therefore set.
import { existsSync, realpathSync } from "node:fs";
import { join, sep } from "node:path";
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import { findRepository } from "../host/git.ts";
import type { Host } from "../host/host.ts";
import { ancestors, isInside, pathKey, resolveLinks } from "../host/paths.ts";
import type { Config } from "./config.ts";
import { type Layer, readLayer } from "./layer.ts";
import { withCurrentNames } from "./older-names.ts";
import { aboutKey } from "./place.ts";
import { SettingsSchema } from "./schema.ts";
import { isTable, valueAt } from "./table.ts";
import { parseLayers } from "./validate.ts";

/** A project may not set these keys, which redirect prompts and credentials, run a program, or reach beyond it. */
const NOT_FOR_PROJECTS = [
  "model_provider",
  "model_providers",
  "oss_provider",
  "openai_base_url",
  "chatgpt_base_url",
  "cli_auth_credentials_store",
  "mcp_oauth_credentials_store",
  "marketplaces",
  "notify",
  "tui.status_line_command",
  "profile",
  "profiles",
  "projects",
  "otel",
  "responses_api_metadata",
  "apps_mcp_product_sku",
  "experimental_realtime_ws_base_url",
  "experimental_realtime_webrtc_call_base_url",
  "features.respect_system_proxy",
  "rewind_max_store_mb",
  "windows.sandbox",
  "windows.sandbox_private_desktop",
];

/** A link may lead to Markdown or to another agent's file such as `.cursorrules`, but not to `.env` or `.git/config`. */
const INSTRUCTION_FILE = /(\.(md|mdc|markdown)|[/\\]\.\w*rules)$/i;

const TrustSchema = v.pick(SettingsSchema, ["projects", "project_root_markers"]);

export interface Project {
  root: string;
  trust: Config["trust"];
  /** Each trusted `.codex`, from the root down, whether or not it exists. */
  configFolders: string[];
  layers: Layer[];
}

/** `root`, then each folder on the way down to `cwd`. */
export function foldersDownTo(cwd: string, root: string): string[] {
  return ancestors(cwd)
    .filter((folder) => isInside(folder, root))
    .reverse();
}

/** Where a project's file of instructions really is. Its text goes to the model, so a link must not lead to a secret. */
export function followProjectLink(path: string, { projectRoot, trust }: Config): string {
  const target = realpathSync(path);
  if (target === path) return path;
  if (!INSTRUCTION_FILE.test(target)) throw new UserError(`${path} links to ${target}, which is not a Markdown file.`);
  if (trust === "trusted" || isInside(target, projectRoot)) return target;
  throw new UserError(`${path} links to ${target}, outside a project that is not trusted.`);
}

function dropForbiddenKeys(layer: Layer, warnings: string[]): void {
  // A project may ask for hooks, but not turn off those that the user guards with.
  const hooks = valueAt(layer.values, ["features", "hooks"]);
  const endsHooks = hooks === false || valueAt(hooks, ["enabled"]) === false;
  for (const key of endsHooks ? [...NOT_FOR_PROJECTS, "features.hooks"] : NOT_FOR_PROJECTS) {
    const path = key.split(".");
    const holder = valueAt(layer.values, path.slice(0, -1));
    if (!isTable(holder) || valueAt(layer.values, path) === undefined) continue;
    warnings.push(
      aboutKey([layer], path, "is ignored, because a project cannot set it. Put it in your own config.toml."),
    );
    delete holder[path.at(-1) ?? key];
  }
}

/** `userLayers` are all the layers that no project wrote. Only they have a say in trust. */
export function loadProject(host: Host, cwd: string, userLayers: Layer[], warnings: string[]): Project {
  const { projects, project_root_markers: markers } = parseLayers(TrustSchema, userLayers);
  const repository = findRepository(cwd);
  const isRoot = (folder: string) =>
    markers.some((marker) => (marker === ".git" ? folder === repository?.root : existsSync(join(folder, marker))));
  const root = ancestors(cwd).find(isRoot) ?? cwd;
  // Where two spellings of one folder disagree, distrust wins.
  const levelAt = (path: string) => {
    const named = Object.entries(projects).filter(([name]) => [path, path + sep].map(pathKey).includes(pathKey(name)));
    return (["untrusted", "trusted"] as const).find((level) => named.some(([, entry]) => entry.trust_level === level));
  };
  const trustOf = (folder: string) =>
    [folder, root, repository?.root, repository?.mainRoot].flatMap((path) => (path && levelAt(path)) || [])[0];

  const project: Project = { root, trust: trustOf(cwd), configFolders: [], layers: [] };
  if (project.trust === "untrusted") return project;
  for (const folder of foldersDownTo(cwd, root)) {
    const configFolder = join(folder, ".codex");
    if (existsSync(configFolder) && resolveLinks(configFolder) === resolveLinks(host.codexHome)) continue;
    const file = join(configFolder, "config.toml");
    if (trustOf(folder) === "trusted") {
      project.configFolders.push(configFolder);
      const written = readLayer(file);
      if (!written) continue;
      const layer = withCurrentNames(written);
      dropForbiddenKeys(layer, warnings);
      project.layers.push(layer);
    } else if (existsSync(file)) {
      const entry = `trust_level = "trusted" under [projects.${JSON.stringify(root)}]`;
      warnings.push(`${file} is ignored until you trust the project: set ${entry} in your own config.toml.`);
    }
  }
  return project;
}
