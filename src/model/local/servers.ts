// The servers that run models on this machine, and what a server tells of a model.
import * as v from "valibot";
import type { Settings } from "../../config/schema.ts";
import type { Host } from "../../host/host.ts";
import { ORIGINATOR } from "../../host/identity.ts";
import type { LocalServer } from "../../protocol/account.ts";
import type { Price } from "../catalog/prices.ts";
import { Connection } from "../connection.ts";
import { type ListedModel, Server, windowSize } from "../server.ts";

export interface ModelFacts {
  /** The context size of the loaded model, which is often far less than it was trained for. */
  window?: number;
  outputLimit?: number;
  price?: Price;
  seesImages?: boolean;
  thinks?: boolean;
  cutsPrompts?: boolean;
}

export interface ServerKind {
  /** The `owned_by` of its models, by which it is known under a provider of the person's own. */
  owner: string;
  defaultModel?: string;
  toStart: string;
  toAddModel: string;
  toWiden: string;
  /** Any program may be on the server's port, so this asks for something that only this server has. */
  isRunning(server: Server): Promise<unknown>;
  facts(server: Server, slug: string, signal: AbortSignal): Promise<ModelFacts>;
}

/** Ollama takes a name without a tag to mean `:latest`. */
export const isNamed = (id: string, slug: string): boolean => id === slug || id === `${slug}:latest`;

const ollama: ServerKind = {
  owner: "library",
  defaultModel: "gpt-oss:20b",
  toStart: "Start it with `ollama serve`.",
  toAddModel: "Download one with `codex --oss -m NAME`.",
  toWiden: "Restart Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more.",
  isRunning: (server) => server.query("../api/version", v.object({ version: v.string() })),
  async facts(server, model, signal) {
    // Ollama chooses the context size as it loads the model, and a request without a prompt makes it load.
    await server.request("../api/generate", signal, { model }).catch(() => {});
    const Loaded = v.object({ models: v.array(v.object({ name: v.string(), context_length: windowSize })) });
    const loaded = await server.query("../api/ps", Loaded);
    const shown = await server.query("../api/show", v.object({ capabilities: v.array(v.string()) }), {
      body: { model },
    });
    return {
      window: loaded?.models.find(({ name }) => isNamed(name, model))?.context_length,
      seesImages: shown?.capabilities.includes("vision"),
      thinks: shown?.capabilities.includes("thinking"),
      cutsPrompts: true,
    };
  },
};

const StudioModels = v.object({
  data: v.array(v.object({ id: v.string(), type: v.string(), state: v.string(), loaded_context_length: windowSize })),
});

const lmstudio: ServerKind = {
  owner: "organization_owner",
  defaultModel: "openai/gpt-oss-20b",
  toStart: "Start it with `lms server start`.",
  toAddModel: "Download one with `lms get NAME`.",
  toWiden: "Load it again with `lms load --context-length 32768` or more.",
  isRunning: (server) => server.query("../api/v0/models", StudioModels),
  async facts(server, model, signal) {
    const find = async () =>
      (await server.query("../api/v0/models", StudioModels))?.data.find(({ id }) => id === model);
    let found = await find();
    if (found?.state === "not-loaded") {
      const greeting = { model, messages: [{ role: "user", content: "Hi" }], max_tokens: 1 };
      await server.request("chat/completions", signal, greeting).catch(() => {});
      found = await find();
    }
    return { window: found?.loaded_context_length, seesImages: found && found.type === "vlm" };
  },
};

const Props = v.object({
  default_generation_settings: v.object({ n_ctx: windowSize }),
  modalities: v.optional(v.object({ vision: v.boolean() })),
});

const llamacpp: ServerKind = {
  owner: "llamacpp",
  toStart: "Start it with `llama-server -m FILE.gguf`.",
  toAddModel: "Restart it with `llama-server -m FILE.gguf`.",
  toWiden: "Restart llama-server with -c 32768 or more.",
  isRunning: (server) => server.query("../props", Props),
  async facts(server) {
    const props = await server.query("../props", Props);
    return { window: props?.default_generation_settings.n_ctx, seesImages: props?.modalities?.vision };
  },
};

/** The kinds of local server, by the id of their built-in provider. */
export const SERVER_KINDS = new Map(Object.entries({ ollama, lmstudio, llamacpp }));

export function serverOf(id: string, settings: Settings, host: Host): Server {
  return new Server(new Connection({ host, settings: { ...settings, model_provider: id }, originator: ORIGINATOR }));
}

export async function modelNames(server: Server): Promise<string[] | undefined> {
  return (await server.models())?.map(({ id }) => id);
}

/** A cloud model is never the default: the person's code leaves the machine only by their own choice. */
export function defaultAmong(names: string[], { provider }: Server): string | undefined {
  const usual = SERVER_KINDS.get(provider.id)?.defaultModel;
  return names.find((name) => name === usual) ?? names.find((name) => !/[:-]cloud$/.test(name));
}

export async function runningServers(settings: Settings, host: Host): Promise<LocalServer[]> {
  const found = [...SERVER_KINDS].map(async ([id, kind]): Promise<LocalServer[]> => {
    // A provider of the person's own under this name may be anywhere, and may want a key.
    if (settings.model_providers[id]) return [];
    const server = serverOf(id, settings, host);
    if (!(await kind.isRunning(server))) return [];
    const models = (await modelNames(server)) ?? [];
    return [{ provider: id, name: server.provider.name, models, toAddModel: kind.toAddModel }];
  });
  return (await Promise.all(found)).flat();
}

export async function describeServed(
  server: Server,
  slug: string,
  signal: AbortSignal,
): Promise<ModelFacts & { kind?: ServerKind }> {
  const models = (await server.models({ signal, mustAnswer: true })) ?? [];
  // llama.cpp answers to any name.
  const model = models.find(({ id }) => isNamed(id, slug)) ?? (models.length === 1 ? models[0] : undefined);
  const byOwner = SERVER_KINDS.values().find(({ owner }) => owner === model?.owned_by);
  const kind = byOwner ?? SERVER_KINDS.get(server.provider.id);
  if (kind) return { kind, ...(await kind.facts(server, slug, signal)) };
  return model?.id === slug ? listedFacts(model) : {};
}

function listedFacts(model: ListedModel): ModelFacts {
  const { pricing, architecture, capabilities } = model;
  return {
    window:
      model.max_model_len ??
      model.context_length ??
      model.context_window ??
      model.max_context_length ??
      model.max_input_tokens,
    // Only beside `max_input_tokens` does `max_tokens` surely mean the output.
    outputLimit:
      model.max_completion_tokens ??
      model.top_provider?.max_completion_tokens ??
      (model.max_input_tokens && model.max_tokens),
    seesImages: architecture?.input_modalities.includes("image") ?? capabilities?.vision,
    price: pricing && {
      input: pricing.prompt,
      output: pricing.completion,
      cacheRead: pricing.input_cache_read,
      cacheWrite: pricing.input_cache_write,
    },
  };
}

/** Why there is no model to use. `names` is what the server listed, if it answered. */
export function lackOfModels({ provider }: Server, names: string[] | undefined): string {
  const kind = SERVER_KINDS.get(provider.id);
  if (names) return `${provider.name} has no model. ${kind?.toAddModel ?? "Name one with --model."}`;
  const origin = new URL(provider.base_url).origin;
  return `${provider.name} does not answer at ${origin}. ${kind?.toStart ?? "Check its base_url."}`;
}
