// The requests about sign-in and a plan's limits. None needs a thread.
import { loadConfig } from "../../config/load.ts";
import { UserError } from "../../host/errors.ts";
import { accountOf } from "../../model/auth/chatgpt/account.ts";
import { usesLogin } from "../../model/auth/credentials.ts";
import { type Caller, currentLogin, storeApiKey } from "../../model/auth/login.ts";
import { Connection } from "../../model/connection.ts";
import { chooseProvider } from "../../model/providers.ts";
import type { AccountStatus, RateLimits, SignedOut, SignIn, StartedSignIn } from "../../protocol/account.ts";
import type { ConfigRequest } from "../../protocol/settings.ts";
import type { Threads } from "../thread/threads.ts";

/** The sign-ins that wait for the person, by id. */
const attempts = new Map<string, { done: Promise<void>; cancel(): void }>();

function callerOf({ host, frontEnd }: Threads, request: ConfigRequest): Caller {
  return { host, settings: loadConfig(host, request).settings, originator: frontEnd.originator };
}

export async function read(threads: Threads, request: ConfigRequest): Promise<AccountStatus> {
  const caller = callerOf(threads, request);
  const { forced_login_method: forced } = caller.settings;
  const methods: AccountStatus["methods"] = forced ? [forced] : ["chatgpt", "api"];
  if (!usesLogin(chooseProvider(caller.settings, caller.host.env)))
    return { account: null, needsSignIn: false, methods };
  const login = await currentLogin(caller);
  if (!login) return { account: null, needsSignIn: true, methods };
  if (login.mode === "apikey") return { account: { type: "apiKey" }, needsSignIn: forced === "chatgpt", methods };
  const { email = null, chatgpt_plan_type: planType = null } = login.mode === "chatgpt" ? accountOf(login.tokens) : {};
  return { account: { type: "chatgpt", email, planType }, needsSignIn: forced === "api", methods };
}

async function track<T extends { done: Promise<void> }>(
  threads: Threads,
  begin: (signal: AbortSignal) => Promise<T>,
): Promise<Omit<T, "done"> & { loginId: string }> {
  const controller = new AbortController();
  const { done, ...started } = await begin(AbortSignal.any([controller.signal, threads.closing.signal]));
  const loginId = crypto.randomUUID();
  // A failure is for `wait` to report, and nobody may ever call that.
  done.catch(() => {});
  attempts.set(loginId, { done, cancel: () => controller.abort(new UserError("The sign-in was cancelled.")) });
  return { ...started, loginId };
}

export async function signIn(threads: Threads, request: ConfigRequest, way: SignIn): Promise<StartedSignIn> {
  const caller = callerOf(threads, request);
  switch (way.type) {
    case "apiKey":
      await storeApiKey(caller, way.apiKey.trim());
      return { type: way.type };
    case "accessToken":
      await (await import("../../model/auth/chatgpt/issuer.ts")).storeAccessToken(caller, way.accessToken.trim());
      return { type: way.type };
    case "chatgpt": {
      const { startBrowserSignIn } = await import("../../model/auth/chatgpt/browser.ts");
      return { type: way.type, ...(await track(threads, (signal) => startBrowserSignIn(caller, signal))) };
    }
    case "chatgptDeviceCode": {
      const { startDeviceSignIn } = await import("../../model/auth/chatgpt/device.ts");
      return { type: way.type, ...(await track(threads, (signal) => startDeviceSignIn(caller, signal))) };
    }
  }
}

export async function wait(loginId: string): Promise<void> {
  const attempt = attempts.get(loginId);
  if (!attempt) throw new UserError(`No sign-in has the id ${loginId}.`);
  await attempt.done.finally(() => attempts.delete(loginId));
}

export async function cancel(loginId: string): Promise<void> {
  const attempt = attempts.get(loginId);
  attempt?.cancel();
  await attempt?.done.catch(() => {});
  attempts.delete(loginId);
}

export async function signOut(threads: Threads, request: ConfigRequest): Promise<SignedOut> {
  return (await import("../../model/auth/logout.ts")).signOut(callerOf(threads, request));
}

export async function rateLimits(threads: Threads, request: ConfigRequest): Promise<RateLimits> {
  const { readRateLimits } = await import("../../model/auth/chatgpt/usage.ts");
  const rateLimits = await readRateLimits(new Connection(callerOf(threads, request)));
  threads.frontEnd.onEvent({ type: "account/rateLimits/updated", rateLimits });
  return rateLimits;
}
