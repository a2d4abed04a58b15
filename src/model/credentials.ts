// Which secret a provider is sent. The OpenAI sign-in goes only to providers that ask for it.
import { messageOf, UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import { readLogin } from "./login.ts";
import { OPENAI_URL, type Provider } from "./providers.ts";

export interface Credentials {
  /** The bearer token, if the provider needs one. */
  token(): Promise<string | undefined>;
  /** The provider answered 401, so the next token should be a fresh one. */
  rejected?(): void;
}

function fromVariable(name: string, provider: Provider, host: Host): Credentials {
  const key = host.env[name]?.trim();
  if (key) return { token: async () => key };
  const advice = provider.env_key_instructions ?? "Set it to your API key.";
  throw new UserError(`Provider "${provider.id}" reads its key from ${name}, which is not set. ${advice}`);
}

function fromCommand(auth: NonNullable<Provider["auth"]>, host: Host): Credentials {
  let token: string | undefined;
  async function run(): Promise<string> {
    // Not the workspace: a repository must not get to supply the program or its settings.
    const options = { cwd: auth.cwd ?? host.home, env: host.env, timeout: auth.timeout_ms };
    const child = Bun.spawn([auth.command, ...auth.args], { ...options, stderr: "pipe", killSignal: "SIGKILL" });
    const [stdout, stderr] = [child.stdout.text(), child.stderr.text()];
    await child.exited;
    if (child.signalCode) throw new Error(`it was stopped, or took over ${auth.timeout_ms} ms (auth.timeout_ms)`);
    if (child.exitCode !== 0) throw new Error(`it exited with status ${child.exitCode}. ${(await stderr).trim()}`);
    if (!(await stdout).trim()) throw new Error("it printed no token");
    return (await stdout).trim();
  }
  return {
    async token() {
      token ??= await run().catch((error: unknown) => {
        throw new UserError(`The provider's auth command ${auth.command} failed: ${messageOf(error)}`);
      });
      return token;
    },
    rejected() {
      token = undefined;
    },
  };
}

/** Reads auth.json for each request, so that a sign-in from another window takes effect at once. */
function fromLogin(provider: Provider, host: Host): Credentials {
  return {
    async token() {
      const fromEnv = host.env.CODEX_API_KEY?.trim();
      if (fromEnv) return fromEnv;
      const login = readLogin(host);
      if (login?.mode === "apikey") return login.key;
      // A gateway that stands in for OpenAI may hold the key itself.
      if (provider.base_url !== OPENAI_URL) return undefined;
      const cause = login ? "codEx cannot use a ChatGPT sign-in." : "You are not signed in.";
      throw new UserError(`${cause} Set CODEX_API_KEY, or run: printenv OPENAI_API_KEY | codex login --with-api-key`);
    },
  };
}

export function usesLogin(provider: Provider): boolean {
  return provider.requires_openai_auth && !(provider.env_key || provider.auth || provider.experimental_bearer_token);
}

export function credentialsFor(provider: Provider, host: Host): Credentials {
  if (provider.env_key) return fromVariable(provider.env_key, provider, host);
  if (provider.auth) return fromCommand(provider.auth, host);
  if (usesLogin(provider)) return fromLogin(provider, host);
  return { token: async () => provider.experimental_bearer_token };
}
