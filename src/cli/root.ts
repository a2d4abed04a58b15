// The table of commands, and the one place where a failure becomes a message and an exit status.

import { isTerminal, STDOUT } from "../exec/stdio.ts";
import { codeOf, messageOf, UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import { VERSION_TEXT } from "../host/identity.ts";
import { defineCommand, type Flags, type FlagValues, type Subcommand, UsageError } from "./command.ts";
import { print, printStderr } from "./output.ts";
import { parseCommandLine } from "./parse.ts";
import { chatFlags } from "./shared-flags.ts";

const subcommands: Record<string, Subcommand> = {
  exec: {
    description: "Run one task without a person present",
    alias: "e",
    load: async () => (await import("./exec/index.ts")).exec,
  },
  review: {
    description: "Review changes without a person present",
    load: async () => (await import("./exec/index.ts")).review,
  },
  resume: {
    description: "Go on with a stored thread",
    load: async () => (await import("./resume.ts")).storedThreadCommand("resume"),
  },
  fork: {
    description: "Go on in a copy of a stored thread",
    load: async () => (await import("./resume.ts")).storedThreadCommand("fork"),
  },
  archive: {
    description: "Put a thread away",
    load: async () => (await import("./archive.ts")).archiveCommand("archive"),
  },
  unarchive: {
    description: "Bring an archived thread back",
    load: async () => (await import("./archive.ts")).archiveCommand("unarchive"),
  },
  delete: { description: "Delete a thread for good", load: async () => (await import("./archive.ts")).remove },
  rewind: {
    description: "Undo turns and their changes to files",
    load: async () => (await import("./rewind/index.ts")).rewind,
  },
  agents: {
    description: "Follow the threads that run in the background",
    load: async () => (await import("./agents.ts")).agents,
  },
  queue: { description: "Leave a message for a thread", load: async () => (await import("./queue.ts")).queue },
  login: { description: "Sign in", load: async () => (await import("./login.ts")).login },
  logout: { description: "Remove the stored sign-in", load: async () => (await import("./login.ts")).logout },
  mcp: { description: "Manage MCP servers", load: async () => (await import("./mcp/index.ts")).mcp },
  plugin: { description: "Manage plugins", load: async () => (await import("./plugin.ts")).plugin },
  "app-server": {
    description: "Serve the agent to editors and SDKs",
    load: async () => (await import("./app-server/index.ts")).appServer,
  },
  update: { description: "Install the latest release", load: async () => (await import("./update.ts")).update },
  features: { description: "Turn features on and off", load: async () => (await import("./features.ts")).features },
  doctor: {
    description: "Check that codEx can work here",
    load: async () => (await import("./doctor/index.ts")).doctor,
  },
  debug: { description: "Show the models and the prompt", load: async () => (await import("./debug.ts")).debug },
  completion: {
    description: "Print a shell's completion script",
    load: async () => (await import("./completion/index.ts")).completion(root),
  },
  "apply-patch": {
    description: "Apply a patch",
    hidden: true,
    load: async () => (await import("./apply-patch.ts")).applyPatch,
  },
  execpolicy: {
    description: "Check commands against .rules files",
    load: async () => (await import("./execpolicy.ts")).execpolicy,
  },
  sandbox: {
    description: "Run a program in the sandbox",
    load: async () => (await import("./sandbox.ts")).sandbox,
  },
  "process-helper": {
    description: "Help to run commands",
    hidden: true,
    load: async () => (await import("./process-helper.ts")).processHelper,
  },
};

export const root: Subcommand = {
  description: "codEx, a coding agent for the terminal",
  load: async () =>
    defineCommand({
      flags: chatFlags,
      operands: [{ name: "prompt", description: "The chat's first message" }],
      subcommands,
      run: async ({ host, flags, operands: [prompt] }) => (await import("./chat.ts")).chat(host, flags, prompt),
    }),
};

/** These flags say where the work happens, so a command that does not take one must refuse it. */
const LOCATION_FLAGS = ["remote", "worktree"];

async function dispatch(args: string[], host: Host): Promise<number> {
  const parsed = await parseCommandLine(root, args, host.cwd);
  const { command, flags, operands } = parsed;
  if (flags.version) {
    print(VERSION_TEXT);
    return 0;
  }
  for (const name of [flags.enable ?? [], flags.disable ?? []].flat())
    (await import("../config/feature-names.ts")).checkFeatureName(String(name));
  const stray = LOCATION_FLAGS.find((name) => name in flags && !(name in command.flags));
  if (stray && !flags.help) throw new UsageError(`codex ${parsed.path.join(" ")} does not take --${stray}.`);
  if (command.run && !flags.help) return command.run({ flags: flags as FlagValues<Flags>, operands, host });
  // Bun makes `process.stdout` at its first use, which takes over a millisecond.
  const width = (isTerminal(STDOUT) && process.stdout.columns) || 100;
  const help = (await import("./help.ts")).renderHelp(parsed, width);
  (flags.help ? print : printStderr)(help);
  return flags.help ? 0 : 2;
}

/** Runs a command line and returns its exit status. */
export async function runCli(args: string[], describeHost: () => Host): Promise<number> {
  try {
    return await dispatch(args, describeHost());
  } catch (error) {
    if (error instanceof UsageError) {
      printStderr(`error: ${error.message}\nAdd --help to see the usage.`);
      return 2;
    }
    const isBug = error instanceof Error && !(error instanceof UserError) && !codeOf(error);
    printStderr(`error: ${(isBug && error.stack) || messageOf(error)}`);
    return 1;
  }
}
