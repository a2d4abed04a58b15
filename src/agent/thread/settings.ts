// Everything that follows from a thread's configuration. Bad configuration fails here, before anything is stored or sent.

import type { Config } from "../../config/config.ts";
import { loadConfig } from "../../config/load.ts";
import { usesMemories } from "../../config/memories.ts";
import { LOCAL_PROVIDERS } from "../../config/schema.ts";
import { type Extensions, loadExtensions } from "../../extensions/load.ts";
import { readDocument } from "../../host/documents.ts";
import { UserError } from "../../host/errors.ts";
import type { Env, Host } from "../../host/host.ts";
import type { Secrets } from "../../host/secrets.ts";
import { storedKeysByVariable } from "../../model/auth/provider-keys.ts";
import { chooseModel, hasLittleRoom, type ModelInfo, modelWarnings } from "../../model/catalog/catalog.ts";
import { modelsOnOffer } from "../../model/catalog/offers.ts";
import type { Prices } from "../../model/catalog/prices.ts";
import { ModelClient } from "../../model/client.ts";
import { Connection } from "../../model/connection.ts";
import { credentialVariables } from "../../model/providers.ts";
import type { Prompt } from "../../model/wires/wire.ts";
import type { Caller } from "../../protocol/agent.ts";
import type { CollaborationMode, ConfigRequest } from "../../protocol/settings.ts";
import type { Guard } from "../../sandbox/judge.ts";
import { planningPolicy, type SandboxPolicy, sandboxPolicy } from "../../sandbox/policy.ts";
import { loadRules } from "../../sandbox/rules/files.ts";
import type { Shell } from "../../shell/invocation.ts";
import { defaultShellOf } from "../../shell/platform.ts";
import { BYTES_PER_TOKEN } from "../../tools/truncate.ts";
import systemPrompt from "../prompts/system.md" with { type: "text" };
import shortPrompt from "../prompts/system-short.md" with { type: "text" };
import { ProjectInstructions } from "./project-instructions.ts";

/** A turn never changes these. A change makes new ones, for the next turn. */
export type ThreadSettings = Readonly<{
  request: ConfigRequest;
  caller: Caller;
  mode: CollaborationMode;
  config: Config;
  catalog: ModelInfo[];
  prices: Prices;
  model: ModelInfo;
  /** Nothing more is to be learnt of the model from its server. */
  isModelKnown: boolean;
  client: ModelClient;
  guard: Guard;
  /** The sandbox outside Plan mode, which is what the person has chosen. */
  chosenSandbox: SandboxPolicy;
  shell: Shell;
  /** The system prompt. */
  instructions: string;
  projectInstructions: ProjectInstructions;
  instructionFiles: string[];
  extensions: Extensions;
  /** What the model is told of its memories. */
  memories: string | undefined;
  /** The variables that hold credentials, which commands do not get to see. */
  withheld: string[];
  /** The providers' keys that are in no variable, and must be masked all the same. */
  providerKeys: Env;
  /** The sign-in is to a ChatGPT plan. */
  hasPlan: boolean;
  warnings: string[];
  /** This is set when the thread works for another. `path` is its name in a team. */
  subagent?: Prompt["subagent"] & { path?: string };
}>;

/** One output may take this share of a small context, since dense text holds up to four times the estimate. */
const OUTPUT_SHARE = 1 / 8;

/** The most that one output may hold for the model, in tokens. */
export function outputLimit({ config, model }: ThreadSettings): number {
  const { mode, limit } = model.truncation_policy;
  const usual = mode === "bytes" ? Math.ceil(limit / BYTES_PER_TOKEN) : limit;
  return config.settings.tool_output_token_limit ?? Math.min(usual, Math.ceil(model.context_window * OUTPUT_SHARE));
}

const TONES = {
  none: "",
  friendly: "\nBe warm and encouraging, and explain your thinking as you would to a teammate whom you like.\n",
  pragmatic: "\nBe brief and matter-of-fact, and say so plainly when you think an approach is wrong.\n",
};

export function baseInstructions({ settings }: Config, model: ModelInfo): string {
  const path = settings.model_instructions_file;
  const builtIn = hasLittleRoom(model) ? shortPrompt : systemPrompt;
  const fromCatalog = model.model_messages?.instructions_template || model.base_instructions;
  if (!path && settings.instructions?.trim()) return settings.instructions;
  if (!path) return (fromCatalog || builtIn) + TONES[settings.personality ?? "none"];
  const text = readDocument(path).trim();
  if (!text) throw new UserError(`model_instructions_file names ${path}, which is empty.`);
  return text;
}

/** Learns every value that a command or an MCP server could print, and that the model must not get. */
export function learnSecrets(
  secrets: Secrets,
  host: Host,
  { config, extensions, withheld, providerKeys }: ThreadSettings,
): void {
  secrets.learn(host.env, withheld);
  secrets.learn(providerKeys, Object.keys(providerKeys));
  secrets.learn(config.settings.shell_environment_policy.set, withheld);
  for (const { env = {} } of extensions.mcpServers) secrets.learn(env);
}

export async function loadSettings(
  host: Host,
  caller: Caller,
  request: ConfigRequest,
  mode: CollaborationMode = "default",
): Promise<ThreadSettings> {
  const config = loadConfig(host, request);
  const connection = new Connection({ host, settings: config.settings, originator: caller.originator });
  const { catalog, prices, remote } = await modelsOnOffer(connection);
  const client = new ModelClient(connection, config, remote);
  if (LOCAL_PROVIDERS.includes(client.provider.id) && !config.settings.model_catalog_json) {
    config.settings.model ??= await (await import("../../model/local/served-models.ts")).firstModel(client.server);
  }
  const model = chooseModel(catalog, config.settings);
  const planEffort = config.settings.plan_mode_reasoning_effort ?? (model.unlisted ? undefined : "medium");
  if (mode === "plan" && planEffort) config.settings.model_reasoning_effort = planEffort;
  const projectInstructions = new ProjectInstructions(host, config);
  const project = projectInstructions.atStart;
  const extensions = await loadExtensions(host, config, model, request.bypassHookTrust);
  const memories = usesMemories(config)
    ? (await import("../memories/context.ts")).loadMemories(host.codexHome, config.warnings)
    : undefined;
  const chosenSandbox = sandboxPolicy(config, host, extensions.skillFolders);
  return {
    request,
    caller,
    mode,
    config,
    catalog,
    prices,
    model,
    isModelKnown: !model.unlisted || client.provider.requires_openai_auth,
    client,
    guard: {
      approvalPolicy: config.approvalPolicy,
      sandbox: mode === "plan" ? planningPolicy(config, host, extensions.skillFolders) : chosenSandbox,
      rules: await loadRules(config),
      isPlanning: mode === "plan",
    },
    chosenSandbox,
    shell: defaultShellOf(host, config),
    instructions: request.instructions ?? baseInstructions(config, model),
    projectInstructions,
    instructionFiles: project.files,
    extensions,
    memories,
    withheld: credentialVariables(config.settings, extensions.mcpServers),
    providerKeys: {
      ...(await storedKeysByVariable(connection.caller)),
      ...(await connection.credentials.keysToMask?.()),
    },
    hasPlan: (await connection.credentials.hasPlan?.()) ?? false,
    warnings: [...config.warnings, ...modelWarnings(model), ...project.warnings, ...extensions.warnings],
  };
}
