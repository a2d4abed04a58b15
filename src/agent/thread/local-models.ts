// What the provider's server knows and the catalogue does not: which models it has, and how much each can take.
import { loadConfig } from "../../config/load.ts";
import type { Settings } from "../../config/schema.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { describeModel, type ModelInfo } from "../../model/catalog/catalog.ts";
import {
  defaultAmong,
  describeServed,
  lackOfModels,
  modelNames,
  runningServers,
  SERVER_KINDS,
  serverOf,
} from "../../model/local/servers.ts";
import { chooseProvider } from "../../model/providers.ts";
import type { Server } from "../../model/server.ts";
import type { LocalServer } from "../../protocol/account.ts";
import type { ConfigRequest } from "../../protocol/settings.ts";
import { retrying } from "../turn/model.ts";
import type { Turn } from "../turn/turn.ts";

/** Below this, the instructions and the tools leave too little for the work. */
const TIGHT_WINDOW = 8192;

export function listLocalServers(host: Host, request: ConfigRequest): Promise<LocalServer[]> {
  return runningServers(loadConfig(host, request).settings, host);
}

/** A provider that lists nothing may be a gateway to the catalogue's models, unless it is a local one. */
export async function servedModels(host: Host, settings: Settings, catalog: ModelInfo[]): Promise<ModelInfo[]> {
  if (settings.model_catalog_json || chooseProvider(settings, host.env).requires_openai_auth) return catalog;
  const server = serverOf(settings.model_provider, settings, host);
  const names = await modelNames(server);
  if (names?.length) return names.map((name) => ({ ...describeModel(catalog, name), display_name: name }));
  if (SERVER_KINDS.has(server.provider.id)) throw new UserError(lackOfModels(server, names));
  return catalog;
}

export async function firstModel(server: Server): Promise<string> {
  const names = await modelNames(server);
  const model = names && defaultAmong(names, server);
  if (model) return model;
  throw new UserError(lackOfModels(server, names));
}

/** Local servers know three efforts, and refuse any for a model that cannot think. The setting may be meant for OpenAI. */
function localEffort({ model_reasoning_effort: effort }: Settings, thinks = true): string | undefined {
  if (!thinks) return undefined;
  return effort && ["xhigh", "max", "ultra"].includes(effort) ? "high" : effort;
}

/** Waits for a turn, because a server may have to load the model before it can tell. */
export async function fitToServer(turn: Turn): Promise<void> {
  const { setup } = turn;
  const { model, client, config } = setup;
  const { kind, window, seesImages, thinks, cutsPrompts } = await retrying(turn, () =>
    describeServed(client.server, model.slug, turn.signal),
  );
  turn.signal.throwIfAborted();
  // A local server is quick to ask, and may have been restarted with a larger context.
  setup.isFitted = !kind;
  if (kind) config.settings.model_reasoning_effort = localEffort(config.settings, thinks);
  if (seesImages === false) setup.model = { ...setup.model, input_modalities: ["text"] };
  if (!window) return;
  const context_window = Math.min(window, config.settings.model_context_window ?? window);
  setup.model = { ...setup.model, context_window, served_window: window, cuts_prompts: cutsPrompts };
  if (window >= TIGHT_WINDOW || window === model.served_window) return;
  const message = `${model.slug} has a context of only ${window} tokens, so it will soon forget. ${kind?.toWiden ?? ""}`;
  turn.report({ type: "warning", message: message.trim() });
}
