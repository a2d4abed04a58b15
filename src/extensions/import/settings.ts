// Imports the variables and hooks of settings.json. Hooks are added after those that exist, which so keep their
// trust, and nothing here trusts a new one.
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Layer } from "../../config/layer.ts";
import { type Table, table, tableOf } from "../../config/table.ts";
import { UserError } from "../../host/errors.ts";
import { PRIVATE_FILE, writeAtomically } from "../../host/files.ts";
import { entryAt, orWarn } from "../entries.ts";
import { EVENTS } from "../hooks/events.ts";
import { configFileOf } from "./config-file.ts";
import { jsonLayer, mayBeCommitted, readJsonObject, type Scope, type Step, within } from "./scope.ts";
import { isSecretVariable, secretRefusal, settingHoldsSecret } from "./secrets.ts";

/** These variables configure Claude Code itself, and some hold its credentials. */
const CLAUDES_OWN = /^(ANTHROPIC|CLAUDE)_/;
const SET_TABLE = ["shell_environment_policy", "set"];
const SET_PROJECT_FOLDER = 'export CLAUDE_PROJECT_DIR="$(git rev-parse --show-toplevel 2>/dev/null || pwd)"; ';

export const Variables = v.nullish(
  tableOf(v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String))),
  {},
);
const Groups = v.optional(v.array(table({ matcher: v.nullish(v.string()), hooks: v.array(tableOf(v.unknown())) })), []);
const Events = v.nullish(tableOf(v.unknown()), {});

export const settingsOf = (scope: Scope, name = "settings.json"): Layer =>
  jsonLayer(within(scope, join(scope.claudeFolder, name)));

export function planVariables(scope: Scope): Step[] {
  const settings = settingsOf(scope);
  const { source } = settings;
  const local = join(scope.claudeFolder, "settings.local.json");
  if (scope.root && existsSync(local))
    scope.warnings.push(`${local} is left out: it is yours alone, and the project's files could be committed.`);
  const file = configFileOf(scope);
  return Object.entries(entryAt([settings], ["env"], Variables)).flatMap(([name, value]) => {
    if (CLAUDES_OWN.test(name) || file.has([...SET_TABLE, name])) return [];
    if (!file.mayBeCommitted || !isSecretVariable(name, value))
      return { name, source, target: file.path, apply: () => file.add(SET_TABLE, { [name]: value }) };
    scope.warnings.push(secretRefusal(`${source}: ${name}`, file.path).message);
    return [];
  });
}

type CommandHook = { type: "command"; command: string; timeout: unknown; statusMessage: unknown; async: unknown };

function convertHook(scope: Scope, hook: Table, what: string, target: string): CommandHook {
  const { type, command, timeout, statusMessage, async } = hook;
  if (type !== "command" || typeof command !== "string")
    throw new UserError(`${what} is left out: only commands can be imported.`);
  if (hook.if !== undefined || hook.args !== undefined)
    throw new UserError(`${what} is left out: codEx's hooks have no "if" and no "args".`);
  if (mayBeCommitted(scope, target) && settingHoldsSecret(command)) throw secretRefusal(what, target);
  const prefix = command.includes("CLAUDE_PROJECT_DIR") ? SET_PROJECT_FOLDER : "";
  return { type, command: prefix + command, timeout, statusMessage, async };
}

function appendGroups(target: string, event: string, groups: Table[]): void {
  const file = readJsonObject(target);
  const events = (file.hooks ?? {}) as Record<string, unknown[]>;
  const hooks = { ...events, [event]: [...(events[event] ?? []), ...groups] };
  writeAtomically(target, `${JSON.stringify({ ...file, hooks }, null, 2)}\n`, PRIVATE_FILE);
}

export function planHooks(scope: Scope): Step[] {
  const settings = settingsOf(scope);
  const { source } = settings;
  const target = within(scope, join(scope.codexFolder, "hooks.json"));

  function planEvent(name: string): Step[] {
    if (!Object.hasOwn(EVENTS, name))
      throw new UserError(`${source}: the ${name} hooks are left out: codEx has no such event.`);
    const present = entryAt([jsonLayer(target, { hooks: {} })], ["hooks", name], Groups);
    const groups = entryAt([settings], ["hooks", name], Groups).flatMap(({ matcher, hooks: given }) => {
      const alike = present
        .filter((group) => (group.matcher || "*") === (matcher || "*"))
        .flatMap(({ hooks }) => hooks);
      const hooks = given
        .flatMap(
          (hook) => orWarn(scope.warnings, () => convertHook(scope, hook, `${source}: a ${name} hook`, target)) ?? [],
        )
        .filter(({ command }) => !alike.some((hook) => hook.command === command));
      return hooks.length > 0 ? [{ matcher: matcher || undefined, hooks }] : [];
    });
    return groups.length > 0 ? [{ name, source, target, apply: () => appendGroups(target, name, groups) }] : [];
  }

  const events = settings.values.disableAllHooks === true ? {} : entryAt([settings], ["hooks"], Events);
  return Object.keys(events).flatMap((name) => orWarn(scope.warnings, () => planEvent(name)) ?? []);
}
