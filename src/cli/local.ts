// `--oss` and `--local-provider`: settles on a local server and one of its models before a front end starts.

import { loadConfig } from "../config/load.ts";
import type { Settings } from "../config/schema.ts";
import { isTerminal, STDERR, write } from "../exec/stdio.ts";
import { UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import { printable } from "../host/printable.ts";
import { type PullProgress, pullModel } from "../model/local/ollama-pull.ts";
import {
  defaultAmong,
  isNamed,
  lackOfModels,
  modelNames,
  runningServers,
  SERVER_KINDS,
  serverOf,
} from "../model/local/servers.ts";
import type { Server } from "../model/server.ts";
import type { ConfigRequest } from "../protocol/settings.ts";
import { printStderr } from "./output.ts";

async function findProvider(host: Host, settings: Settings): Promise<string> {
  if (SERVER_KINDS.has(settings.model_provider)) return settings.model_provider;
  const running = await runningServers(settings, host);
  const chosen = running.find(({ models }) => models.length > 0) ?? running[0];
  if (chosen) return chosen.provider;
  throw new UserError(
    "--oss found no Ollama, LM Studio or llama.cpp server. Start one, or set CODEX_OSS_BASE_URL to its address.",
  );
}

/** A terminal's line is redrawn. A log gets a line for each tenth. */
async function pull(server: Server, model: string): Promise<void> {
  const redraws = isTerminal(STDERR);
  let shown = "";
  function show({ status, completed, total }: PullProgress): void {
    const step = redraws ? 1 : 10;
    const percent = Math.floor((100 * completed) / total / step) * step;
    const line = printable(total > 0 ? `${status}: ${percent}% of ${Math.ceil(total / 1e6)} MB` : status);
    if (line !== shown) write(STDERR, redraws ? `\r\x1b[K${line}` : `${line}\n`);
    shown = line;
  }
  printStderr(`Ollama is downloading ${model}. Ctrl+C stops it.`);
  await pullModel(server, model, show).finally(() => redraws && write(STDERR, "\r\x1b[K"));
}

async function readyModel(server: Server, settings: Settings, asked: string | undefined): Promise<string> {
  const { id } = server.provider;
  const names = await modelNames(server);
  if (!names) throw new UserError(lackOfModels(server, names));
  const has = (slug: string) => names.some((name) => isNamed(name, slug));
  // The configured model may be meant for another provider.
  const configured = settings.model && (settings.model_provider === id || has(settings.model)) && settings.model;
  const model =
    asked || configured || defaultAmong(names, server) || (id === "ollama" && SERVER_KINDS.get(id)?.defaultModel);
  if (!model) throw new UserError(lackOfModels(server, names));
  if (id === "ollama" && !has(model)) await pull(server, model);
  return model;
}

export async function withLocalModel(host: Host, request: ConfigRequest): Promise<ConfigRequest> {
  const { settings, layers } = loadConfig(host, request);
  const isTyped = layers.some(({ text, values }) => text === undefined && values.model !== undefined);
  const model = isTyped ? settings.model : undefined;
  const id = settings.oss_provider ?? (await findProvider(host, settings));
  const choices = new Set([...SERVER_KINDS.keys(), ...Object.keys(settings.model_providers)]);
  if (!choices.has(id)) {
    throw new UserError(`The local provider must be one of ${[...choices].join(", ")}, not "${id}".`);
  }
  const chosen = { model_provider: id, model: await readyModel(serverOf(id, settings, host), settings, model) };
  // Open models write no summary of their reasoning.
  const overrides = ["show_raw_agent_reasoning=true", ...(request.overrides ?? [])];
  return { ...request, overrides, flags: { ...request.flags, ...chosen } };
}
