// `codex login`, `login status` and `logout`. They report on stderr, as Codex's do.

import { loadConfig } from "../config/load.ts";
import { isTerminal, readStdin, STDIN } from "../exec/stdio.ts";
import { openInBrowser } from "../host/browser.ts";
import { decodeUtf8 } from "../host/documents.ts";
import { UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import { startBrowserSignIn } from "../model/auth/chatgpt/browser.ts";
import { startDeviceSignIn } from "../model/auth/chatgpt/device.ts";
import { storeAccessToken } from "../model/auth/chatgpt/issuer.ts";
import { type Caller, howToSignIn, storeApiKey, storedLogin } from "../model/auth/login.ts";
import { signOut } from "../model/auth/logout.ts";
import { defineCommand, type FlagValues, UsageError } from "./command.ts";
import { tell } from "./output.ts";
import { configFlags, configRequest } from "./shared-flags.ts";

/** Ctrl+C ends the process, and with it the sign-in. */
const UNTIL_EXIT = new AbortController().signal;

function callerOf(host: Host, flags: FlagValues<typeof configFlags>): Caller {
  return { host, settings: loadConfig(host, configRequest(flags)).settings, originator: "codex_cli_rs" };
}

/** Enough of a key to tell it from another, and of a short one nothing. */
function masked(key: string): string {
  return key.length > 24 ? `${key.slice(0, 8)}***${key.slice(-5)}` : "***";
}

async function secretOnStdin(what: string, example: string): Promise<string> {
  if (isTerminal(STDIN)) throw new UserError(`Pipe in the ${what}: ${example}`);
  const secret = decodeUtf8(await readStdin(`Waiting for the ${what} on stdin...`), `The ${what}`).trim();
  if (!secret) throw new UserError(`There was no ${what} on stdin.`);
  return secret;
}

async function withBrowser(caller: Caller): Promise<void> {
  const { authUrl, done } = await startBrowserSignIn(caller, UNTIL_EXIT);
  tell(`Sign in with ChatGPT at this address:\n\n${authUrl}\n`);
  tell("If the browser is on another machine, use `codex login --device-auth`.");
  openInBrowser(authUrl, caller.host);
  await done;
}

const OTHER_WAYS = {
  async "with-api-key"(caller: Caller) {
    await storeApiKey(caller, await secretOnStdin("API key", "printenv OPENAI_API_KEY | codex login --with-api-key"));
  },
  async "with-access-token"(caller: Caller) {
    const example = "printenv CODEX_ACCESS_TOKEN | codex login --with-access-token";
    await storeAccessToken(caller, await secretOnStdin("access token", example));
  },
  async "device-auth"(caller: Caller) {
    const { verificationUrl, userCode, done } = await startDeviceSignIn(caller, UNTIL_EXIT);
    tell(`On any device, open ${verificationUrl} and enter this code:\n\n  ${userCode}\n`);
    tell("It works for 15 minutes. Give it to nobody else.");
    await done;
  },
};

async function describeSignIn(host: Host, flags: FlagValues<typeof configFlags>): Promise<string | undefined> {
  const withToken = "Logged in using personal access token";
  if (host.env.CODEX_ACCESS_TOKEN?.trim()) return withToken;
  const login = await storedLogin(callerOf(host, flags));
  if (!login) return undefined;
  if (login.mode === "apikey") return `Logged in using an API key - ${masked(login.key)}`;
  return login.mode === "chatgpt" ? "Logged in using ChatGPT" : withToken;
}

const status = defineCommand({
  flags: configFlags,
  async run({ host, flags }) {
    const login = await describeSignIn(host, flags);
    tell(login ?? "Not logged in");
    if (!login && host.env.OPENAI_API_KEY?.trim()) tell(howToSignIn(host));
    return login ? 0 : 1;
  },
});

export const login = defineCommand({
  flags: {
    ...configFlags,
    "device-auth": { type: "boolean", description: "Sign in with a code, on another device" },
    "with-api-key": { type: "boolean", description: "Store the API key that is on stdin" },
    "with-access-token": { type: "boolean", description: "Store the personal access token that is on stdin" },
    experimental_issuer: { type: "string", valueHint: "URL", description: "Use another sign-in service" },
  },
  subcommands: { status: { description: "Show how you are signed in", load: async () => status } },
  async run({ host, flags }) {
    const chosen = (Object.keys(OTHER_WAYS) as (keyof typeof OTHER_WAYS)[]).filter((way) => flags[way]);
    if (chosen.length > 1) throw new UsageError(`Choose one of --${chosen.join(" and --")}.`);
    const issuer = flags.experimental_issuer ?? host.env.CODEX_APP_SERVER_LOGIN_ISSUER;
    const caller = callerOf({ ...host, env: { ...host.env, CODEX_APP_SERVER_LOGIN_ISSUER: issuer } }, flags);
    if (caller.settings.cli_auth_credentials_store === "ephemeral") {
      const advice = "Sign in inside codEx, or set CODEX_API_KEY.";
      throw new UserError(`With cli_auth_credentials_store = "ephemeral", a sign-in ends with its process. ${advice}`);
    }
    await (chosen[0] ? OTHER_WAYS[chosen[0]] : withBrowser)(caller);
    tell("Successfully logged in");
    return 0;
  },
});

export const logout = defineCommand({
  flags: configFlags,
  async run({ host, flags }) {
    const { removed, warning } = await signOut(callerOf(host, flags));
    if (warning) tell(`warning: ${warning}`);
    tell(removed ? "Successfully logged out" : "Not logged in");
    return 0;
  },
});
