// Imports MCP servers. A reference to a variable stays a reference, and a server that needs more is left out.
import { join } from "node:path";
import * as v from "valibot";
import type { Layer } from "../../config/layer.ts";
import { isTable, type KeyPath, table, valueAt } from "../../config/table.ts";
import { UserError } from "../../host/errors.ts";
import { pathKey } from "../../host/paths.ts";
import type { JsonObject } from "../../protocol/history.ts";
import { entryAt, namesAt, orWarn } from "../entries.ts";
import { type ConfigFile, configFileOf } from "./config-file.ts";
import { claudeStateFile, jsonLayer, type Scope, type Step, within } from "./scope.ts";
import { isSecretVariable, secretRefusal, settingHoldsSecret } from "./secrets.ts";
import { settingsOf, Variables } from "./settings.ts";

const text = v.optional(v.string());
const Server = table({
  type: v.optional(v.picklist(["stdio", "http", "streamable-http"])),
  command: text,
  args: v.nullish(v.array(v.string()), []),
  cwd: text,
  env: Variables,
  url: text,
  headers: Variables,
  headersHelper: text,
  disabled: v.optional(v.boolean()),
});

/** A table of servers in one of Claude Code's files. */
interface Source {
  layer: Layer;
  path: KeyPath;
  /** The user has kept these servers out of the project's files, so any value in them could be a secret. */
  isPrivate?: boolean;
}

const variableIn = (value: string): string | undefined => /^\$\{(\w+)(:-)?\}$/.exec(value)?.[1];

/** Codex treats an empty list or table as absent, so none is written. */
const withoutEmpty = (values: JsonObject): JsonObject =>
  Object.fromEntries(
    Object.entries(values).filter(([, value]) => value !== undefined && !/^(\[\]|\{\})$/.test(JSON.stringify(value))),
  );

function convert({ layer, path, isPrivate }: Source, name: string, file: ConfigFile, warnings: string[]): JsonObject {
  const what = `${layer.source}: the server ${name}`;
  const server = entryAt([layer], [...path, name], Server);
  const { command, args, cwd, url } = server;
  if (!command === !url) throw new UserError(`${what} is left out: it needs either a command or a url.`);
  if (server.headersHelper) throw new UserError(`${what} is left out: codEx runs no headersHelper.`);
  const mustStayOut = (key: string, value: string) =>
    file.mayBeCommitted && (isPrivate || isSecretVariable(key, value));
  const address = [command, ...args, cwd, url].filter(Boolean).join(" ");
  if (file.mayBeCommitted && settingHoldsSecret(address)) throw secretRefusal(what, file.path);

  const env: Record<string, string> = {};
  const env_vars: string[] = [];
  for (const [key, value] of Object.entries(command ? server.env : {})) {
    if (variableIn(value) === key) env_vars.push(key);
    else if (mustStayOut(key, value)) {
      env_vars.push(key);
      warnings.push(
        `${secretRefusal(`${layer.source}: ${name}'s ${key}`, file.path).message} Set it in your environment.`,
      );
    } else env[key] = value;
  }

  const http_headers: Record<string, string> = {};
  const env_http_headers: Record<string, string> = {};
  let bearer_token_env_var: string | undefined;
  for (const [key, value] of Object.entries(url ? server.headers : {})) {
    const variable = variableIn(value);
    const bearer = /^authorization$/i.test(key) && variableIn(value.replace(/^Bearer +/i, ""));
    if (variable) env_http_headers[key] = variable;
    else if (bearer) bearer_token_env_var = bearer;
    else if (mustStayOut(key, value)) throw secretRefusal(what, file.path);
    else http_headers[key] = value;
  }

  const [reference] = /\$\{\w+/.exec([address, ...Object.values({ ...env, ...http_headers })].join(" ")) ?? [];
  if (reference) throw new UserError(`${what} is left out: config.toml cannot expand ${reference}} there.`);
  const enabled = server.disabled ? false : undefined;
  return withoutEmpty({
    command,
    args,
    cwd,
    env_vars,
    url,
    bearer_token_env_var,
    enabled,
    env,
    http_headers,
    env_http_headers,
  });
}

function addressOf({ command, args, url }: JsonObject): string {
  const whole = [command, args, url].flat().filter(Boolean).join(" ");
  return settingHoldsSecret(whole) ? `${URL.parse(whole)?.host || whole.split(" ", 1)[0]} …` : whole;
}

/** The sources, the one that wins first, and the names of the servers that the user has turned off. */
function sourcesOf(scope: Scope): { sources: Source[]; refused: unknown[] } {
  const { root, host, warnings } = scope;
  const state = orWarn(warnings, () => jsonLayer(claudeStateFile(host)));
  if (!root) return { sources: state ? [{ layer: state, path: ["mcpServers"] }] : [], refused: [] };
  const shared = orWarn(warnings, () => jsonLayer(within(scope, join(root, ".mcp.json"))));
  const key = namesAt(state ? [state] : [], ["projects"]).find((path) => pathKey(path) === pathKey(root)) ?? root;
  const choices = [
    valueAt(state?.values, ["projects", key]),
    ...["settings.json", "settings.local.json"].map((name) => orWarn(warnings, () => settingsOf(scope, name))?.values),
  ].filter(isTable);
  return {
    sources: [
      ...(state ? [{ layer: state, path: ["projects", key, "mcpServers"], isPrivate: true }] : []),
      ...(shared ? [{ layer: shared, path: ["mcpServers"] }] : []),
    ],
    refused: choices.flatMap((values) => [values.disabledMcpjsonServers, values.disabledMcpServers].flat()),
  };
}

export function planMcpServers(scope: Scope): Step[] {
  const { sources, refused } = sourcesOf(scope);
  const file = configFileOf(scope);
  // A project's table would merge with the user's of the same name, and so be given its secrets.
  const usersFile = configFileOf({ ...scope, root: null, codexFolder: scope.host.codexHome });
  const steps = new Map<string, Step>();
  for (const source of sources) {
    for (const name of namesAt([source.layer], source.path)) {
      const keyPath = ["mcp_servers", name];
      if (steps.has(name) || refused.includes(name) || file.has(keyPath)) continue;
      if (usersFile.has(keyPath)) {
        scope.warnings.push(`${source.layer.source}: the server ${name} is left out: you have one of that name.`);
        continue;
      }
      const value = orWarn(scope.warnings, () => convert(source, name, file, scope.warnings));
      if (!value) continue;
      steps.set(name, {
        name,
        source: source.layer.source,
        target: file.path,
        address: addressOf(value),
        apply: () => file.add(keyPath, value),
      });
    }
  }
  return [...steps.values()];
}
