// Collects the hooks of every layer and plugin, and tells which are trusted. The keys and hashes are Codex's own, so
// what was trusted in one program is trusted in the other.
import { dirname } from "node:path";
import * as v from "valibot";
import type { Config } from "../../config/config.ts";
import type { Layer } from "../../config/layer.ts";
import { table, tableOf } from "../../config/table.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import type { Hook, HookEvent } from "../../protocol/extensions.ts";
import { entryAt, orWarn, readJsonLayer } from "../entries.ts";
import type { Plugin } from "../plugins/installed.ts";
import { EVENTS, matches } from "./events.ts";

const TIMEOUT_SECONDS = { usual: 600, hurried: 1, longestHurried: 3 };
const NOT_EVENTS = ["state", "managed_dir", "windows_managed_dir"];

const GroupSchema = table({ matcher: v.nullish(v.string()), hooks: v.array(v.unknown()) });

const HandlerSchema = table({
  type: v.picklist(["command"]),
  command: v.pipe(v.string(), v.regex(/\S/, "a command")),
  commandWindows: v.nullish(v.string()),
  timeout: v.nullish(v.pipe(v.number(), v.minValue(0))),
  async: v.nullish(v.boolean(), false),
  statusMessage: v.nullish(v.string()),
  additionalContextLimit: v.nullish(v.number()),
});

const StateSchema = table({ trusted_hash: v.optional(v.string()), enabled: v.optional(v.boolean()) });

interface Source extends Layer {
  label?: string;
  plugin?: Plugin;
  isManaged?: boolean;
}

interface Declaration {
  eventName: HookEvent;
  matcher: string | undefined;
  /** `GROUP:INDEX`. */
  position: string;
  handler: v.InferOutput<typeof HandlerSchema>;
}

const isEvent = (name: string): name is HookEvent => Object.hasOwn(EVENTS, name);

function declarationsIn(layer: Layer, warnings: string[]): Declaration[] {
  const parse = <Schema extends v.GenericSchema>(place: string, key: string, value: unknown, schema: Schema) =>
    entryAt([{ source: `${layer.source}: ${place}`, folder: layer.folder, values: { [key]: value } }], [key], schema);

  function inGroup(eventName: HookEvent, value: unknown, number: number): Declaration[] {
    const place = `${eventName} group ${number + 1}`;
    const group = parse(place, "group", value, GroupSchema);
    const matcher = EVENTS[eventName].ignoresMatcher ? undefined : (group.matcher ?? undefined);
    if (orWarn([], () => matches(matcher ?? null, [])) === undefined) {
      throw new UserError(`${layer.source}: ${place}: the matcher ${matcher} is not a valid regular expression.`);
    }
    return group.hooks.flatMap((given, index) => {
      const handler = orWarn(warnings, () => parse(place, "hook", given, HandlerSchema));
      return handler ? { eventName, matcher, position: `${number}:${index}`, handler } : [];
    });
  }

  function ofEvent(name: string): Declaration[] {
    if (!isEvent(name)) throw new UserError(`${layer.source}: hooks.${name} is not an event, so it is ignored.`);
    const groups = entryAt([layer], ["hooks", name], v.array(v.unknown()));
    return groups.flatMap((group, number) => orWarn(warnings, () => inGroup(name, group, number)) ?? []);
  }

  const events = orWarn(warnings, () => entryAt([layer], ["hooks"], v.optional(tableOf(v.unknown())))) ?? {};
  const names = Object.keys(events).filter((name) => !NOT_EVENTS.includes(name));
  return names.flatMap((name) => orWarn(warnings, () => ofEvent(name)) ?? []);
}

function timeoutOf({ eventName, handler: { timeout } }: Declaration): number {
  const { usual, hurried, longestHurried } = TIMEOUT_SECONDS;
  return Math.max(1, EVENTS[eventName].isHurried ? Math.min(timeout ?? hurried, longestHurried) : (timeout ?? usual));
}

function describe(host: Host, source: Source, declaration: Declaration, trustLayers: Layer[]): Hook {
  const { eventName, matcher, position, handler } = declaration;
  const { async, type, statusMessage = null, additionalContextLimit } = handler;
  const command = (host.platform === "win32" && handler.commandWindows) || handler.command;
  const timeout = timeoutOf(declaration);
  const event_name = eventName.replace(/\B[A-Z]/g, "_$&").toLowerCase();
  // In the order of the alphabet, and without what is absent.
  const hooks = [{ additionalContextLimit, async, command, statusMessage, timeout, type }];
  const identity = JSON.stringify({ event_name, hooks, matcher }, (_, value) => value ?? undefined);
  const currentHash = `sha256:${Bun.SHA256.hash(identity, "hex")}`;

  const { plugin, isManaged } = source;
  const key = `${plugin ? `${plugin.pluginId}:${source.label}` : source.source}:${event_name}:${position}`;
  const stateIn = trustLayers.filter(({ values }) => v.is(v.object({ state: v.object({}) }), values.hooks));
  const state = stateIn.length > 0 ? entryAt(stateIn, ["hooks", "state", key], v.optional(StateSchema)) : undefined;
  const trust = state?.trusted_hash === currentHash ? "trusted" : state?.trusted_hash ? "modified" : "untrusted";
  return {
    ...{ key, eventName, matcher: matcher ?? null, command, timeoutSec: timeout, async, statusMessage, currentHash },
    sourcePath: source.source,
    pluginId: plugin?.pluginId ?? null,
    env: plugin?.env ?? {},
    enabled: isManaged || (state?.enabled ?? true),
    trustStatus: isManaged ? "managed" : trust,
  };
}

export function findHooks(host: Host, config: Config, files: string[], plugins: Plugin[], warnings: string[]): Hook[] {
  const { layers, requiredHooks } = config;
  const own = [...files.flatMap((file) => orWarn(warnings, () => readJsonLayer(file)) ?? []), ...layers];
  const sources: Source[] = [
    ...(requiredHooks ? [{ ...requiredHooks.layer, isManaged: true }] : []),
    ...own.map((layer) => ({ ...layer, isManaged: dirname(layer.source) === host.systemConfigDir })),
    ...plugins.flatMap((plugin) => plugin.hooks.map((layer) => ({ ...layer, plugin }))),
  ];
  // A project cannot vouch for its own hooks, nor turn off the user's.
  const isProjects = ({ folder }: Layer) => folder !== host.codexHome && config.configFolders.includes(folder);
  const trustLayers = layers.filter((layer) => !isProjects(layer));
  return sources
    .filter(({ isManaged }) => isManaged || (config.features.hooks && !requiredHooks?.areExclusive))
    .flatMap((source) =>
      declarationsIn(source, warnings).flatMap(
        (declaration) => orWarn(warnings, () => describe(host, source, declaration, trustLayers)) ?? [],
      ),
    );
}
