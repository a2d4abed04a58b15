// The calls to OpenAI's sign-in service that issue, describe and revoke tokens.

import * as v from "valibot";
import { UserError } from "../../../host/errors.ts";
import { maybe } from "../../../host/lenient.ts";
import { callJson } from "../../json-call.ts";
import { parseHttpUrl } from "../../providers.ts";
import { type LoginContext, replaceLogin, requireAllowed, type Tokens } from "../login.ts";
import { Account, accountOf, requireAllowedWorkspace } from "./account.ts";

export const CLIENT_ID = "app_EMoamEEZ73f0CkXaXp7hrann";
const ISSUER = "https://auth.openai.com";
const REVOKE_LIMIT_MS = 10_000;

/** `variable` may name a replacement for this one address. */
export function issuerUrl({ host: { env } }: LoginContext, path: string, variable?: string): URL {
  const issuer = (env.CODEX_APP_SERVER_LOGIN_ISSUER || ISSUER).replace(/\/+$/, "");
  const url = parseHttpUrl((variable && env[variable]) || issuer + path);
  if (url) return url;
  const source = variable && env[variable] ? variable : "The issuer";
  throw new UserError(`${source} must be a URL that starts with http:// or https://.`);
}

export interface Grant {
  code: string;
  redirect_uri: string;
  code_verifier: string;
}

const token = v.pipe(v.string(), v.nonEmpty());

export async function exchangeCode(caller: LoginContext, grant: Grant, signal: AbortSignal): Promise<Tokens> {
  const body = new URLSearchParams({ grant_type: "authorization_code", client_id: CLIENT_ID, ...grant });
  const call = { url: issuerUrl(caller, "/oauth/token"), body, secrets: [grant.code, grant.code_verifier], signal };
  const { value } = await callJson(
    caller,
    call,
    v.object({ id_token: token, access_token: token, refresh_token: token }),
  );
  const account = accountOf(value);
  requireAllowedWorkspace(account, caller.settings);
  return { ...value, account_id: account.chatgpt_account_id ?? null };
}

/** Codex stores an API key beside the tokens, for other programs to read. Not every account has one. */
export async function apiKeyFor(
  caller: LoginContext,
  { id_token }: Tokens,
  signal: AbortSignal,
): Promise<string | null> {
  const body = new URLSearchParams({
    grant_type: "urn:ietf:params:oauth:grant-type:token-exchange",
    client_id: CLIENT_ID,
    requested_token: "openai-api-key",
    subject_token: id_token,
    subject_token_type: "urn:ietf:params:oauth:token-type:id_token",
  });
  const call = { url: issuerUrl(caller, "/oauth/token"), body, signal };
  const reply = await callJson(caller, call, v.object({ access_token: token })).catch(() => undefined);
  signal.throwIfAborted();
  return reply?.value.access_token ?? null;
}

export function storeTokens(caller: LoginContext, tokens: Tokens, apiKey: string | null): Promise<void> {
  const last_refresh = new Date().toISOString();
  return replaceLogin(caller, { auth_mode: "chatgpt", OPENAI_API_KEY: apiKey, tokens, last_refresh });
}

const refreshUrl = (caller: LoginContext) => issuerUrl(caller, "/oauth/token", "CODEX_REFRESH_TOKEN_URL_OVERRIDE");

/** A refresh cannot be cancelled: its reply holds the only refresh token that still works. */
export async function renew(caller: LoginContext, tokens: Tokens): Promise<Tokens> {
  const body = { client_id: CLIENT_ID, grant_type: "refresh_token", refresh_token: tokens.refresh_token };
  const optional = maybe(token);
  const Reply = v.object({ id_token: optional, access_token: optional, refresh_token: optional });
  const { value } = await callJson(caller, { url: refreshUrl(caller), body, secrets: [body.refresh_token] }, Reply);
  return { ...tokens, ...Object.fromEntries(Object.entries(value).filter(([, given]) => given)) };
}

/** A token is revoked where it is refreshed. */
export async function revoke(caller: LoginContext, refreshToken: string): Promise<void> {
  const url = new URL(caller.host.env.CODEX_REVOKE_TOKEN_URL_OVERRIDE || "revoke", refreshUrl(caller));
  const body = { token: refreshToken, token_type_hint: "refresh_token", client_id: CLIENT_ID };
  await callJson(caller, { url, body, secrets: [refreshToken], timeLimitMs: REVOKE_LIMIT_MS }, v.unknown());
}

export async function ownerOf(caller: LoginContext, accessToken: string, signal?: AbortSignal): Promise<Account> {
  if (!/^at-[!-~]+$/.test(accessToken)) {
    throw new UserError('That is not a personal access token: one is a single word that starts with "at-".');
  }
  const base = issuerUrl(caller, "/api/accounts", "CODEX_AUTHAPI_BASE_URL").href.replace(/\/+$/, "");
  const url = new URL(`${base}/v1/user-auth-credential/whoami`);
  const call = { url, headers: { authorization: `Bearer ${accessToken}` }, secrets: [accessToken], signal };
  return (await callJson(caller, call, v.object({ ...Account.entries, chatgpt_account_id: v.string() }))).value;
}

export async function storeAccessToken(caller: LoginContext, accessToken: string): Promise<void> {
  requireAllowed("accessToken", caller.settings);
  requireAllowedWorkspace(await ownerOf(caller, accessToken), caller.settings);
  await replaceLogin(caller, { OPENAI_API_KEY: null, personal_access_token: accessToken });
}
