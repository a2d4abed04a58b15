// Signing out. The stored sign-in and the providers' keys go, whether or not the issuer can be told.
import { messageOf } from "../../host/errors.ts";
import type { SignedOut } from "../../protocol/account.ts";
import { revoke } from "./chatgpt/issuer.ts";
import { type LoginContext, lockLogin, storedLogin } from "./login.ts";
import { loginStore } from "./login-store.ts";
import { keyStore } from "./provider-keys.ts";

export async function signOut(caller: LoginContext): Promise<SignedOut> {
  using _lock = await lockLogin(caller);
  // A damaged sign-in has nothing to revoke, and must still be removed.
  const login = await storedLogin(caller).catch(() => undefined);
  const removed = [await loginStore(caller.host, caller.settings).remove(), await keyStore(caller).remove()].includes(
    true,
  );
  try {
    if (login?.mode === "chatgpt") await revoke(caller, login.tokens.refresh_token);
    return { removed, warning: null };
  } catch (error) {
    const advice = "To end it, log out of all devices in ChatGPT's settings.";
    return { removed, warning: `The sign-in could not be revoked (${messageOf(error)}). ${advice}` };
  }
}
