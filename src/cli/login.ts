// `codex login`, `login status` and `logout`. They report on stderr, as Codex's do.
import { loadConfig } from "../config/load.ts";
import { isTerminal, readStdin, STDERR, STDIN, write } from "../exec/stdio.ts";
import { UserError } from "../host/errors.ts";
import { readLogin, removeLogin, storeApiKey } from "../model/login.ts";
import { defineCommand } from "./command.ts";
import { configFlags, configRequest } from "./shared-flags.ts";

function say(message: string, status = 0): number {
  write(STDERR, `${message}\n`);
  return status;
}

/** Enough of a key to tell it from another, and of a short one nothing. */
function masked(key: string): string {
  return key.length > 24 ? `${key.slice(0, 8)}***${key.slice(-5)}` : "***";
}

const status = defineCommand({
  flags: configFlags,
  async run({ host }) {
    const stored = readLogin(host);
    if (!stored) return say("Not logged in", 1);
    return say(
      stored.mode === "apikey" ? `Logged in using an API key - ${masked(stored.key)}` : "Logged in using ChatGPT",
    );
  },
});

export const login = defineCommand({
  flags: { ...configFlags, "with-api-key": { type: "boolean", description: "Store the API key that is on stdin" } },
  subcommands: { status: { description: "Show how you are signed in", load: async () => status } },
  async run({ host, flags }) {
    if (!flags["with-api-key"] || isTerminal(STDIN)) {
      throw new UserError("Pipe in an API key: printenv OPENAI_API_KEY | codex login --with-api-key");
    }
    const { settings } = loadConfig(host, configRequest(flags));
    const key = (await readStdin("Waiting for the API key on stdin...")).trim();
    if (!key) throw new UserError("There was no API key on stdin.");
    storeApiKey(host, settings, key);
    return say("Successfully logged in");
  },
});

export const logout = defineCommand({
  flags: configFlags,
  run: async ({ host }) => say(removeLogin(host) ? "Successfully logged out" : "Not logged in"),
});
