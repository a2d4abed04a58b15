// Which secret a provider is sent. The OpenAI sign-in goes only to providers that ask for it.

import { BEDROCK } from "../../config/schema.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import type { Env, Host } from "../../host/host.ts";
import { lazy } from "../../host/lazy.ts";
import { builtInHosted, type HostedProvider } from "../hosted-providers.ts";
import { OPENAI_URL, type Provider } from "../providers.ts";
import type { Access } from "./access.ts";
import type { ChatGptSession } from "./chatgpt/session.ts";
import { currentLogin, howToSignIn, type LoginContext, requireAllowed } from "./login.ts";
import { currentKey } from "./provider-keys.ts";

export interface Credentials {
  access(signal?: AbortSignal): Promise<Access>;
  /** Requests for a reply or a search, and no others, may have to go to a backend of the account's own. */
  route?(access: Access, signal?: AbortSignal): Promise<Access>;
  /** The provider answered 401, so the next token should be a fresh one. */
  rejected?(access: Access): void;
  /** Whose catalogue of models the provider serves to these credentials, if it serves one. Asks no server. */
  catalogOwner?(): Promise<string | undefined>;
  /** Whether the sign-in is to a ChatGPT plan. Asks no server. */
  hasPlan?(): Promise<boolean>;
  /** The keys that may come from files which commands can read, by the names of their variables. Asks no server. */
  keysToMask?(): Promise<Env>;
}

function fromVariable(name: string, provider: Provider, host: Host): Credentials {
  const key = host.env[name]?.trim();
  if (key) return { access: async () => ({ token: key }) };
  const advice = provider.env_key_instructions ?? "Set it to your API key.";
  throw new UserError(`Provider "${provider.id}" reads its key from ${name}, which is not set. ${advice}`);
}

/** Reads the key for each request, so that one stored in another window takes effect at once. */
function fromHostedKey(id: string, hosted: HostedProvider, caller: LoginContext): Credentials {
  return {
    async access() {
      requireAllowed("apikey", caller.settings);
      const token = await currentKey(caller, id, hosted);
      if (token) return { token };
      const advice = `Run \`codex login --provider ${id}\`, or set ${hosted.env_key}.`;
      throw new UserError(`There is no key for ${hosted.name}. ${advice}`);
    },
  };
}

function fromCommand(auth: NonNullable<Provider["auth"]>, host: Host): Credentials {
  let token: string | undefined;
  async function run(): Promise<string> {
    // The command never runs in the workspace, where a repository could supply the program or its settings.
    const options = { cwd: auth.cwd ?? host.home, env: host.env, timeout: auth.timeout_ms };
    const { spawnPiped } = await import("../../shell/pipes.ts");
    const { child, ...streams } = spawnPiped([auth.command, ...auth.args], { ...options, killSignal: "SIGKILL" });
    void streams.closeInput();
    const stdout = new Response(streams.stdout).text();
    const stderr = new Response(streams.stderr).text();
    await child.exited;
    if (child.signalCode) throw new Error(`it was stopped, or took over ${auth.timeout_ms} ms (auth.timeout_ms)`);
    if (child.exitCode !== 0) throw new Error(`it exited with status ${child.exitCode}. ${(await stderr).trim()}`);
    if (!(await stdout).trim()) throw new Error("it printed no token");
    return (await stdout).trim();
  }
  return {
    async access() {
      token ??= await run().catch((error: unknown) => {
        throw new UserError(`The provider's auth command ${auth.command} failed: ${messageOf(error)}`);
      });
      return { token };
    },
    catalogOwner: async () => JSON.stringify([auth.command, auth.args]),
    rejected() {
      token = undefined;
    },
  };
}

/** Reads the sign-in for each request, so that one made in another window takes effect at once. */
function fromLogin(provider: Provider, caller: LoginContext): Credentials {
  let chatGpt: ChatGptSession | undefined;
  // A gateway that stands in for OpenAI may hold the key itself.
  let needsLogin = provider.base_url === OPENAI_URL;
  // The next request reports any fault in the sign-in.
  const firstLogin = lazy(() => currentLogin(caller).catch(() => undefined));
  return {
    async access(signal) {
      const login = await currentLogin(caller);
      if (!login && needsLogin) throw new UserError(`You are not signed in. ${howToSignIn(caller.host)}`);
      if (!login) return {};
      requireAllowed(login.mode, caller.settings);
      if (login.mode === "apikey") return { token: login.key };
      const { ChatGptSession } = await import("./chatgpt/session.ts");
      chatGpt ??= new ChatGptSession(provider, caller);
      return chatGpt.access(login, signal);
    },
    route: async (access, signal) => (access.isChatGpt && chatGpt ? chatGpt.route(access, signal) : access),
    rejected(access) {
      needsLogin = true;
      chatGpt?.rejected(access);
    },
    async hasPlan() {
      const login = await firstLogin();
      return login !== undefined && login.mode !== "apikey";
    },
    async catalogOwner() {
      const login = await firstLogin();
      if (login?.mode !== "chatgpt") return login?.mode === "accessToken" ? login.token : undefined;
      const account = (await import("./chatgpt/account.ts")).accountOf(login.tokens);
      return `${account.chatgpt_account_id} ${account.chatgpt_user_id}`;
    },
  };
}

export function usesLogin(provider: Provider): boolean {
  return provider.requires_openai_auth && !(provider.env_key || provider.auth || provider.experimental_bearer_token);
}

function fromAws(provider: Provider, host: Host, configured: Credentials): Credentials {
  async function access(signal?: AbortSignal): Promise<Access> {
    const { bedrockAccess } = await import("./aws/bedrock.ts");
    return bedrockAccess(provider, host, (await configured.access(signal)).token);
  }
  // The next request reports any fault in the keys.
  const keysToMask = async () => (!provider.auth && (await access().catch(() => undefined))?.signingKeys) || {};
  return { access, keysToMask, rejected: configured.rejected };
}

export function credentialsFor(provider: Provider, caller: LoginContext): Credentials {
  const configured = configuredCredentials(provider, caller);
  return provider.id === BEDROCK ? fromAws(provider, caller.host, configured) : configured;
}

function configuredCredentials(provider: Provider, caller: LoginContext): Credentials {
  const hosted = builtInHosted(provider.id, caller.settings);
  if (hosted) return fromHostedKey(provider.id, hosted, caller);
  if (provider.env_key) return fromVariable(provider.env_key, provider, caller.host);
  if (provider.auth) return fromCommand(provider.auth, caller.host);
  if (usesLogin(provider)) return fromLogin(provider, caller);
  return { access: async () => ({ token: provider.experimental_bearer_token }) };
}
