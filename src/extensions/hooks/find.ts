// Collects the hooks of every layer and plugin, and tells which are trusted. The keys and hashes are Codex's own, so
// what was trusted in one program is trusted in the other.
import { dirname } from "node:path";
import * as v from "valibot";
import type { Config } from "../../config/config.ts";
import type { Layer } from "../../config/layer.ts";
import { isTable, table, valueAt } from "../../config/table.ts";
import type { Host } from "../../host/host.ts";
import type { Hook } from "../../protocol/extensions.ts";
import type { JsonObject } from "../../protocol/history.ts";
import { entryAt, orWarn, readJsonLayer } from "../entries.ts";
import type { Plugin } from "../plugins/installed.ts";
import { type Declaration, declarationsIn } from "./declarations.ts";
import { EVENTS } from "./events.ts";

const TIMEOUT_SECONDS = { usual: 600, short: 1, longestShort: 3 };
const CONTEXT_TOKENS = 2500;

const StateSchema = table({ trusted_hash: v.optional(v.string()), enabled: v.optional(v.boolean()) });

interface Source extends Layer {
  label?: string;
  plugin?: Plugin;
  isManaged?: boolean;
}

function timeoutOf({ eventName, handler: { timeout } }: Declaration): number {
  const { usual, short, longestShort } = TIMEOUT_SECONDS;
  return Math.max(1, EVENTS[eventName].hasShortTimeout ? Math.min(timeout ?? short, longestShort) : (timeout ?? usual));
}

type Action = Pick<Hook, "command" | "mcpCall" | "async" | "contextLimit">;

/** What the hook does, and the same as it is hashed. */
function actionOf({ platform }: Host, { eventName, handler }: Declaration): Action & { hashed: object } {
  if (handler.type === "mcp_tool") {
    const { server, tool, input } = handler;
    const mcpCall = { server, tool, input: input as JsonObject };
    const command = `mcp__${server}__${tool} ${JSON.stringify(input)}`;
    return { command, mcpCall, async: false, contextLimit: CONTEXT_TOKENS, hashed: mcpCall };
  }
  const command = (platform === "win32" && handler.commandWindows) || handler.command;
  const { async } = handler;
  const contextLimit = (EVENTS[eventName].takesContext ? handler.additionalContextLimit : null) ?? CONTEXT_TOKENS;
  const additionalContextLimit = contextLimit === CONTEXT_TOKENS ? null : contextLimit;
  return { command, mcpCall: null, async, contextLimit, hashed: { command, async, additionalContextLimit } };
}

/** Hashes compact JSON with sorted keys and no nulls. */
function hashOf(identity: object): string {
  const sorted = (_: string, value: unknown) =>
    isTable(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : (value ?? undefined);
  return `sha256:${Bun.SHA256.hash(JSON.stringify(identity, sorted), "hex")}`;
}

function stateOf(key: string, layers: Layer[]): v.InferOutput<typeof StateSchema> {
  const path = ["hooks", "state", key];
  const withState = layers.filter(({ values }) => valueAt(values, path) !== undefined);
  return withState.length > 0 ? entryAt(withState, path, StateSchema) : {};
}

function describe(host: Host, source: Source, declaration: Declaration, trustLayers: Layer[]): Hook {
  const { eventName, matcher = null, position } = declaration;
  const { type, statusMessage } = declaration.handler;
  const { hashed, ...action } = actionOf(host, declaration);
  const timeout = timeoutOf(declaration);
  const event_name = eventName.replace(/\B[A-Z]/g, "_$&").toLowerCase();
  const currentHash = hashOf({ event_name, matcher, hooks: [{ ...hashed, type, timeout, statusMessage }] });

  const { plugin, isManaged } = source;
  const key = `${plugin ? `${plugin.pluginId}:${source.label}` : source.source}:${event_name}:${position}`;
  const { trusted_hash: trusted, enabled = true } = isManaged ? {} : stateOf(key, trustLayers);
  const trust = trusted === currentHash ? "trusted" : trusted ? "modified" : "untrusted";
  return {
    ...{ key, eventName, matcher, ...action, timeoutSec: timeout, statusMessage, enabled, currentHash },
    sourcePath: source.source,
    pluginId: plugin?.pluginId ?? null,
    env: plugin?.env ?? {},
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
