// Keeps a ChatGPT sign-in alive. A refresh token works once, so one process spends it, under the lock, and the others
// read what that one stored.
import { UserError } from "../../../host/errors.ts";
import { ModelFailure } from "../../failures.ts";
import { type ChatGptLogin, type LoginContext, lockLogin, storedLogin, type Tokens, writeLogin } from "../login.ts";
import { claimsOf } from "./account.ts";
import { renew } from "./issuer.ts";

const MARGIN_MS = 5 * 60_000;
const LONGEST_WITHOUT_EXPIRY_MS = 8 * 24 * 3600_000;
const SIGN_IN_ENDED_CODES = [
  "refresh_token_expired",
  "refresh_token_reused",
  "refresh_token_invalidated",
  "invalid_grant",
];

function isDue({ tokens, file }: ChatGptLogin): boolean {
  const { exp } = claimsOf(tokens.access_token);
  if (exp !== undefined) return exp * 1000 - Date.now() < MARGIN_MS;
  return Date.now() - Date.parse(file.last_refresh ?? "") > LONGEST_WITHOUT_EXPIRY_MS;
}

async function reread(caller: LoginContext): Promise<ChatGptLogin> {
  const login = await storedLogin(caller);
  if (login?.mode !== "chatgpt") throw new UserError("The ChatGPT sign-in was removed. Run `codex login`.");
  return login;
}

async function refresh(caller: LoginContext, stale: Tokens, signal?: AbortSignal): Promise<Tokens> {
  using _lock = await lockLogin(caller, signal);
  const { tokens, file } = await reread(caller);
  if (tokens.access_token !== stale.access_token) return tokens;
  // This trial write fails while the old tokens are still good, if the new ones could not be stored.
  await writeLogin(caller, file);
  try {
    const renewed = await renew(caller, tokens);
    await writeLogin(caller, { ...file, tokens: renewed, last_refresh: new Date().toISOString() });
    return renewed;
  } catch (error) {
    if (!(error instanceof ModelFailure && (error.status === 401 || SIGN_IN_ENDED_CODES.includes(error.code ?? ""))))
      throw error;
    // Codex takes no lock, so it may have spent the token first.
    const latest = (await reread(caller)).tokens;
    if (latest.refresh_token !== tokens.refresh_token) return latest;
    throw new UserError(`Your ChatGPT sign-in has ended. Run \`codex login\` to sign in again. (${error.message})`);
  }
}

/** `rejected` is an access token that the service has refused. */
export async function freshTokens(
  caller: LoginContext,
  login: ChatGptLogin,
  rejected: string | undefined,
  signal?: AbortSignal,
): Promise<Tokens> {
  const { tokens } = login;
  const isRejected = tokens.access_token === rejected;
  if (!isRejected && !isDue(login)) return tokens;
  try {
    return await refresh(caller, tokens, signal);
  } catch (error) {
    const { exp = Number.POSITIVE_INFINITY } = claimsOf(tokens.access_token);
    if (isRejected || exp * 1000 <= Date.now()) throw error;
    return tokens;
  }
}
