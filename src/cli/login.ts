// `codex login`, `login status` and `logout`. They report on stderr, as Codex's do.

import { threadlessAgent } from "../agent/threadless.ts";
import { isTerminal, readStdin, STDIN } from "../exec/stdio.ts";
import { openInBrowser } from "../host/browser.ts";
import { decodeUtf8 } from "../host/documents.ts";
import { UserError } from "../host/errors.ts";

import type { LoginStatus, ProviderOffer, SignIn } from "../protocol/account.ts";
import type { ConfigEdit, ConfigRequest } from "../protocol/settings.ts";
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

type Requester = ReturnType<typeof threadlessAgent>;

async function findProvider(agent: Requester, config: ConfigRequest, id: string): Promise<ProviderOffer> {
  const offers = await agent.request("model/providers", { config });
  const takeKeys = offers.filter(({ provider, key }) => key || provider === "openai");
  const offer = takeKeys.find(({ provider }) => provider === id);
  if (offer) return offer;
  if (offers.some(({ provider }) => provider === id)) {
    throw new UserError(`Your config.toml defines [model_providers.${id}], and that table says where its key is.`);
  }
  throw new UsageError(`--provider takes one of ${takeKeys.map(({ provider }) => provider).join(", ")}, not "${id}".`);
}

async function askForKey(name: string, url: string): Promise<string> {
  const { password } = await import("@clack/prompts");
  const typed = await password({ message: `Paste your ${name} API key, from ${url}`, output: process.stderr });
  if (typeof typed !== "string" || !typed.trim()) throw new UserError("No key was given, so nothing has changed.");
  return typed;
}

/** A key that is in the environment is used where it is, unless another is piped in. */
async function giveKey(agent: Requester, config: ConfigRequest, offer: ProviderOffer): Promise<void> {
  const { provider, name, key } = offer;
  if (!key) return;
  const isInEnvironment = key.found === "environment";
  const apiKey = isTerminal(STDIN)
    ? !isInEnvironment && (await askForKey(name, key.url))
    : decodeUtf8(await readStdin("Waiting for the API key on stdin..."), "The API key").trim();
  if (apiKey) await agent.request("account/login/start", { config, way: { type: "apiKey", apiKey, provider } });
  else if (!key.found) throw new UserError(`There was no API key on stdin, and ${key.variable} is not set.`);
  if (isInEnvironment) printStderr(`The key in ${key.variable} is used while that variable is set.`);
}

async function makeDefault(agent: Requester, config: ConfigRequest, { provider, name }: ProviderOffer): Promise<void> {
  const { user } = await agent.request("config/values", { config });
  const edits: ConfigEdit[] = [{ keyPath: ["model_provider"], value: provider }];
  // A hosted provider is saved apart. OpenAI takes the place of the file's provider, whose model it would not have.
  if (provider === "openai" && (user.model_provider ?? provider) !== provider)
    edits.push({ keyPath: ["model"], value: null });
  await agent.request("config/batchWrite", { edits });
  printStderr(`${name} is now your provider. Run \`codex\` to start, and /model there to change it.`);
}

function describe(login: LoginStatus): string {
  if (login.type === "none") return login.advice ? `Not logged in\n${login.advice}` : "Not logged in";
  if (login.type === "apiKey")
    return `Logged in${login.providerName ? ` to ${login.providerName}` : ""} using an API key - ${login.maskedKey}`;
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
    provider: { type: "string", valueHint: "ID", description: "Sign in to a provider, such as anthropic, and use it" },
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
    const offer = flags.provider === undefined ? undefined : await findProvider(agent, config, flags.provider);
    if (offer?.key) {
      if (chosen.some((way) => way !== "with-api-key")) throw new UsageError(`${offer.name} takes only an API key.`);
      await giveKey(agent, config, offer);
      await makeDefault(agent, config, offer);
      return 0;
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
    if (offer) await makeDefault(agent, config, offer);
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
