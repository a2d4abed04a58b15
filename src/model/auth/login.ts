// The OpenAI sign-in, stored in Codex's format. It changes only under a lock, and only to what the settings allow.
import * as v from "valibot";
import type { Settings } from "../../config/schema.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { parseJsonAs } from "../../host/lenient.ts";
import { waitForLock } from "../../host/lock.ts";
import { resolveLinks } from "../../host/paths.ts";
import { authPath, loginStore } from "./login-store.ts";

/** What a sign-in is read and used under: the host, the settings, and the program that asks. */
export interface LoginContext {
  host: Host;
  settings: Settings;
  originator: string;
}

const text = v.nullish(v.string());

/** The schema is loose, so that a refresh keeps the fields that another program added. */
const AuthFile = v.looseObject({
  auth_mode: text,
  OPENAI_API_KEY: text,
  personal_access_token: text,
  tokens: v.nullish(
    v.looseObject({ id_token: v.string(), access_token: v.string(), refresh_token: v.string(), account_id: text }),
  ),
  last_refresh: text,
});

export type AuthFile = v.InferOutput<typeof AuthFile>;
export type Tokens = NonNullable<AuthFile["tokens"]>;
export type ChatGptLogin = { mode: "chatgpt"; tokens: Tokens; file: AuthFile };
export type Login = { mode: "apikey"; key: string } | { mode: "accessToken"; token: string } | ChatGptLogin;

export async function storedLogin({ host, settings }: LoginContext): Promise<Login | undefined> {
  const store = loginStore(host, settings);
  const stored = await store.read();
  if (stored === undefined) return undefined;
  const file = parseJsonAs(AuthFile, stored);
  // A parser's message could quote the secret.
  if (!file) throw new UserError(`${store.name} is damaged. Run \`codex login\` to sign in again.`);
  const { auth_mode: mode, OPENAI_API_KEY: key, personal_access_token: token, tokens } = file;
  if (key && (mode ?? "apikey") === "apikey") return { mode: "apikey", key };
  if (tokens) return { mode: "chatgpt", tokens, file };
  return token ? { mode: "accessToken", token } : undefined;
}

/** The sign-in that requests use: one from the environment, or else the stored one. */
export async function currentLogin(caller: LoginContext): Promise<Login | undefined> {
  const key = caller.host.env.CODEX_API_KEY?.trim();
  const token = caller.host.env.CODEX_ACCESS_TOKEN?.trim();
  if (key) return { mode: "apikey", key };
  return token ? { mode: "accessToken", token } : storedLogin(caller);
}

export function howToSignIn({ env }: Host): string {
  const useKey = "printenv OPENAI_API_KEY | codex login --with-api-key";
  return env.OPENAI_API_KEY?.trim()
    ? `OPENAI_API_KEY is set, but is not used until you ask: run \`${useKey}\`, or set CODEX_API_KEY. To use a ChatGPT plan, run \`codex login\`.`
    : "Run `codex login`, or set CODEX_API_KEY to an API key.";
}

export function requireAllowed(mode: Login["mode"], { forced_login_method: forced }: Settings): void {
  if (!forced || (forced === "api") === (mode === "apikey")) return;
  const refused = forced === "api" ? "ChatGPT sign-in is" : "API keys are";
  const way = forced === "api" ? " --with-api-key" : "";
  throw new UserError(`${refused} turned off by forced_login_method = "${forced}". Run \`codex login${way}\`.`);
}

/** The lock lies beside the link's target, so that homes which link to one auth.json share it. */
export function lockLogin({ host }: LoginContext, signal?: AbortSignal): Promise<Disposable> {
  return waitForLock(`${resolveLinks(authPath(host))}.lock`, "exclusive", signal);
}

/** The caller holds the lock. */
export function writeLogin({ host, settings }: LoginContext, file: AuthFile): Promise<void> {
  return loginStore(host, settings).write(`${JSON.stringify(file, null, 2)}\n`);
}

export async function replaceLogin(caller: LoginContext, file: AuthFile): Promise<void> {
  using _lock = await lockLogin(caller);
  await writeLogin(caller, file);
}

export function requireApiKey(key: string, settings: Settings): void {
  requireAllowed("apikey", settings);
  if (!/^[!-~]+$/.test(key)) throw new UserError("That is not an API key: a key is one word of ASCII characters.");
}

export async function storeApiKey(caller: LoginContext, key: string): Promise<void> {
  requireApiKey(key, caller.settings);
  await replaceLogin(caller, { auth_mode: "apikey", OPENAI_API_KEY: key });
}
