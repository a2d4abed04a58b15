// The flags that many commands share, and what they ask for.
import { resolve } from "node:path";
import type { Host } from "../host/host.ts";
import type { UserInput } from "../protocol/items.ts";
import type { ConfigRequest } from "../protocol/settings.ts";
import { type Flags, type FlagValues, UsageError } from "./command.ts";

export const configFlags = {
  config: {
    type: "string",
    short: "c",
    multiple: true,
    valueHint: "key=value",
    description: "Set a key of config.toml for this run; the value is TOML, or else plain text",
  },
  enable: { type: "string", multiple: true, valueHint: "feature", description: "Turn a feature on" },
  disable: { type: "string", multiple: true, valueHint: "feature", description: "Turn a feature off" },
  "strict-config": { type: "boolean", description: "Fail on keys of config.toml that are not known" },
  profile: { type: "string", short: "p", valueHint: "name", description: "Layer NAME.config.toml over config.toml" },
  cd: { type: "string", short: "C", valueHint: "dir", description: "Work in this folder" },
} as const satisfies Flags;

export const threadFlags = {
  ...configFlags,
  model: { type: "string", short: "m", valueHint: "name", description: "The model to use" },
  oss: { type: "boolean", description: "Use a model on this machine, through Ollama, LM Studio or llama.cpp" },
  "local-provider": { type: "string", valueHint: "id", description: "As --oss, with ollama, lmstudio or llamacpp" },
  image: {
    type: "string",
    short: "i",
    multiple: true,
    files: true,
    valueHint: "file",
    description: "Attach images to the prompt",
  },
  sandbox: {
    type: "string",
    short: "s",
    choices: ["read-only", "workspace-write", "danger-full-access"],
    description: "What the model's commands and patches may change",
  },
  "add-dir": { type: "string", multiple: true, valueHint: "dir", description: "Make another folder writable" },
  "ask-for-approval": {
    type: "string",
    short: "a",
    choices: ["on-request", "never"],
    description: "Whether the model may ask to leave the sandbox",
  },
  "approve-for-me": { type: "boolean", description: "Write the workspace, and let a model judge requests for more" },
  search: { type: "boolean", description: "Let the model search the live web" },
  "dangerously-bypass-hook-trust": { type: "boolean", description: "Run hooks that you have not trusted" },
  "dangerously-bypass-approvals-and-sandbox": {
    type: "boolean",
    alias: "yolo",
    description: "Run everything unsandboxed and unasked; only for machines that are themselves a sandbox",
  },
} as const satisfies Flags;

export const remoteFlags = {
  remote: { type: "string", valueHint: "url", description: "Use a server: unix://[PATH], ws://… or wss://…" },
  "remote-auth-token-env": { type: "string", valueHint: "name", description: "The variable that holds its token" },
} as const satisfies Flags;

export const worktreeFlag = {
  worktree: { type: "boolean", description: "Work in a new Git worktree, checked out from the last commit" },
} as const satisfies Flags;

export const chatFlags = {
  ...threadFlags,
  ...remoteFlags,
  ...worktreeFlag,
  "no-alt-screen": { type: "boolean", description: "Print the chat into the terminal's scrollback" },
  "no-daemon": { type: "boolean", description: "Run in this process alone, as codEx does without --remote" },
} as const satisfies Flags;

export function configRequest(flags: FlagValues<typeof threadFlags>): ConfigRequest {
  const bypass = flags["dangerously-bypass-approvals-and-sandbox"];
  if (bypass && flags["ask-for-approval"]) {
    throw new UsageError("--ask-for-approval cannot be used with --dangerously-bypass-approvals-and-sandbox.");
  }
  const reviewed = flags["approve-for-me"];
  if (reviewed && (bypass || flags.sandbox || flags["ask-for-approval"])) {
    throw new UsageError("--approve-for-me sets the sandbox and the approval policy, so no other flag can.");
  }
  return {
    cwd: flags.cd,
    profile: flags.profile,
    strict: flags["strict-config"],
    bypassHookTrust: flags["dangerously-bypass-hook-trust"],
    addDirs: flags["add-dir"],
    overrides: [
      ...(flags.config ?? []),
      ...(flags.enable ?? []).map((name) => `features.${name}=true`),
      ...(flags.disable ?? []).map((name) => `features.${name}=false`),
    ],
    flags: {
      model: flags.model,
      oss_provider: flags["local-provider"],
      sandbox_mode: bypass ? "danger-full-access" : flags.sandbox,
      approval_policy: bypass ? "never" : flags["ask-for-approval"],
      web_search: flags.search ? "live" : undefined,
      ...(reviewed && {
        approvals_reviewer: "auto_review",
        sandbox_mode: "workspace-write",
        approval_policy: "on-request",
      }),
    },
  };
}

/** A message: the images of `--image`, then the text if there is any. */
export function inputOf({ cwd }: Host, { image = [] }: { image?: string[] }, text?: string): UserInput[] {
  const images = image.map((path): UserInput => ({ type: "localImage", path: resolve(cwd, path) }));
  return text?.trim() ? [...images, { type: "text", text }] : images;
}

/** Acts on `--oss`, which may have a model to download. */
export async function withModelFlags(
  host: Host,
  flags: FlagValues<typeof threadFlags>,
  request: ConfigRequest,
): Promise<ConfigRequest> {
  if (!flags.oss && flags["local-provider"] === undefined) return request;
  return (await import("./local.ts")).withLocalModel(host, request);
}
