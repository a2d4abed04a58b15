// `codex login`, `login status` and `logout`. They report on stderr, as Codex's do.

import { threadlessAgent } from "../agent/threadless.ts";
import { isTerminal, readStdin, STDIN } from "../exec/stdio.ts";
import { openInBrowser } from "../host/browser.ts";
import { decodeUtf8 } from "../host/documents.ts";
import { UserError } from "../host/errors.ts";

import type { LoginStatus, SignIn } from "../protocol/account.ts";
import { defineCommand, UsageError } from "./command.ts";
import { printStderr, printWarning } from "./output.ts";
import { configFlags, configRequest } from "./shared-flags.ts";

async function secretOnStdin(what: string, example: string): Promise<string> {
  if (isTerminal(STDIN)) throw new UserError(`Pipe in the ${what}: ${example}`);
  const secret = decodeUtf8(await readStdin(`Waiting for the ${what} on stdin...`), `The ${what}`).trim();
  if (!secret) throw new UserError(`There was no ${what} on stdin.`);
  return secret;
}

/** The flags that choose another way than the browser. */
const OTHER_WAYS = {
  async "with-api-key"(): Promise<SignIn> {
    const example = "printenv OPENAI_API_KEY | codex login --with-api-key";
    return { type: "apiKey", apiKey: await secretOnStdin("API key", example) };
  },
  async "with-access-token"(): Promise<SignIn> {
    const example = "printenv CODEX_ACCESS_TOKEN | codex login --with-access-token";
    return { type: "accessToken", accessToken: await secretOnStdin("access token", example) };
  },
  "device-auth": async (): Promise<SignIn> => ({ type: "chatgptDeviceCode" }),
};

function describe(login: LoginStatus): string {
  if (login.type === "none") return login.advice ? `Not logged in\n${login.advice}` : "Not logged in";
  if (login.type === "apiKey") return `Logged in using an API key - ${login.maskedKey}`;
  return `Logged in using ${login.type === "chatgpt" ? "ChatGPT" : "personal access token"}`;
}

const status = defineCommand({
  flags: configFlags,
  async run({ host, flags }) {
    const login = await threadlessAgent(host).request("account/login/status", { config: configRequest(flags) });
    printStderr(describe(login));
    return login.type === "none" ? 1 : 0;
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
    const agent = threadlessAgent({ ...host, env: { ...host.env, CODEX_APP_SERVER_LOGIN_ISSUER: issuer } });
    const config = configRequest(flags);
    if (!(await agent.request("account/login/persists", { config }))) {
      const advice = "Sign in inside codEx, or set CODEX_API_KEY.";
      throw new UserError(`With cli_auth_credentials_store = "ephemeral", a sign-in ends with its process. ${advice}`);
    }
    const way: SignIn = chosen[0] ? await OTHER_WAYS[chosen[0]]() : { type: "chatgpt" };
    const started = await agent.request("account/login/start", { config, way });
    if (started.type === "chatgpt") {
      printStderr(`Sign in with ChatGPT at this address:\n\n${started.authUrl}\n`);
      printStderr("If the browser is on another machine, use `codex login --device-auth`.");
      openInBrowser(started.authUrl, host);
    } else if (started.type === "chatgptDeviceCode") {
      printStderr(`On any device, open ${started.verificationUrl} and enter this code:\n\n  ${started.userCode}\n`);
      printStderr("It works for 15 minutes. Give it to nobody else.");
    }
    if ("loginId" in started) await agent.request("account/login/wait", { loginId: started.loginId });
    printStderr("Successfully logged in");
    return 0;
  },
});

export const logout = defineCommand({
  flags: configFlags,
  async run({ host, flags }) {
    const { removed, warning } = await threadlessAgent(host).request("account/logout", {
      config: configRequest(flags),
    });
    printWarning(warning);
    printStderr(removed ? "Successfully logged out" : "Not logged in");
    return 0;
  },
});
