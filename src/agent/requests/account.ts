// The requests about sign-in and a plan's limits. None needs a thread.
import { loadConfig } from "../../config/load.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { accountOf } from "../../model/auth/chatgpt/account.ts";
import { usesLogin } from "../../model/auth/credentials.ts";
import { currentLogin, howToSignIn, type LoginContext, storeApiKey, storedLogin } from "../../model/auth/login.ts";
import { currentKey, storeProviderKey } from "../../model/auth/provider-keys.ts";
import { Connection } from "../../model/connection.ts";
import { builtInHosted } from "../../model/hosted-providers.ts";
import { chooseProvider } from "../../model/providers.ts";
import type {
  AccountStatus,
  LoginStatus,
  RateLimits,
  SignedOut,
  SignIn,
  StartedSignIn,
} from "../../protocol/account.ts";
import type { Caller } from "../../protocol/agent.ts";
import type { AgentEvent } from "../../protocol/events.ts";
import type { Result } from "../../protocol/requests.ts";
import type { ConfigRequest } from "../../protocol/settings.ts";

const maskKey = (key: string): string => (key.length > 24 ? `${key.slice(0, 8)}***${key.slice(-5)}` : "***");

export class Account {
  /** The sign-ins that wait for the person, by id. */
  private readonly attempts = new Map<string, { done: Promise<void>; cancel(): void }>();

  constructor(
    private readonly host: Host,
    private readonly emit: (event: AgentEvent) => void,
    private readonly closing: AbortSignal,
  ) {}

  async read(request: ConfigRequest, caller: Caller): Promise<AccountStatus> {
    const context = this.contextOf(request, caller);
    const { forced_login_method: forced } = context.settings;
    const methods: AccountStatus["methods"] = forced ? [forced] : ["chatgpt", "api"];
    const id = context.settings.model_provider;
    const hosted = builtInHosted(id, context.settings);
    if (hosted)
      return { account: null, needsSignIn: false, needsKey: !(await currentKey(context, id, hosted)), methods };
    if (!usesLogin(chooseProvider(context.settings, this.host.env)))
      return { account: null, needsSignIn: false, methods };
    const login = await currentLogin(context);
    if (!login) return { account: null, needsSignIn: true, methods };
    if (login.mode === "apikey") return { account: { type: "apiKey" }, needsSignIn: forced === "chatgpt", methods };
    const { email = null, chatgpt_plan_type: planType = null } =
      login.mode === "chatgpt" ? accountOf(login.tokens) : {};
    return { account: { type: "chatgpt", email, planType }, needsSignIn: forced === "api", methods };
  }

  async loginStatus(request: ConfigRequest, caller: Caller): Promise<LoginStatus> {
    const { env } = this.host;
    const context = this.contextOf(request, caller);
    const id = context.settings.model_provider;
    const hosted = builtInHosted(id, context.settings);
    const key = hosted && (await currentKey(context, id, hosted));
    if (key) return { type: "apiKey", maskedKey: maskKey(key), providerName: hosted.name };
    if (env.CODEX_ACCESS_TOKEN?.trim()) return { type: "accessToken" };
    const login = await storedLogin(context);
    if (!login) return { type: "none", advice: env.OPENAI_API_KEY?.trim() ? howToSignIn(this.host) : null };
    if (login.mode !== "apikey") return { type: login.mode };
    return { type: "apiKey", maskedKey: maskKey(login.key) };
  }

  async signIn(request: ConfigRequest, caller: Caller, way: SignIn): Promise<StartedSignIn> {
    const context = this.contextOf(request, caller);
    switch (way.type) {
      case "apiKey":
        if (way.provider) await storeProviderKey(context, way.provider, way.apiKey.trim());
        else await storeApiKey(context, way.apiKey.trim());
        return { type: way.type };
      case "accessToken":
        await (await import("../../model/auth/chatgpt/issuer.ts")).storeAccessToken(context, way.accessToken.trim());
        return { type: way.type };
      case "chatgpt": {
        const { startBrowserSignIn } = await import("../../model/auth/chatgpt/browser.ts");
        return { type: way.type, ...(await this.track((signal) => startBrowserSignIn(context, signal))) };
      }
      case "chatgptDeviceCode": {
        const { startDeviceSignIn } = await import("../../model/auth/chatgpt/device.ts");
        return { type: way.type, ...(await this.track((signal) => startDeviceSignIn(context, signal))) };
      }
    }
  }

  async waitForSignIn(loginId: string): Promise<void> {
    const attempt = this.attempts.get(loginId);
    if (!attempt) throw new UserError(`No sign-in has the id ${loginId}.`);
    await attempt.done.finally(() => this.attempts.delete(loginId));
  }

  async cancelSignIn(loginId: string): Promise<Result<"account/login/cancel">> {
    const attempt = this.attempts.get(loginId);
    attempt?.cancel();
    await attempt?.done.catch(() => {});
    this.attempts.delete(loginId);
    return { status: attempt ? "canceled" : "notFound" };
  }

  async signOut(request: ConfigRequest, caller: Caller): Promise<SignedOut> {
    return (await import("../../model/auth/logout.ts")).signOut(this.contextOf(request, caller));
  }

  async rateLimits(request: ConfigRequest, caller: Caller): Promise<RateLimits> {
    const { readRateLimits } = await import("../../model/auth/chatgpt/usage.ts");
    const rateLimits = await readRateLimits(new Connection(this.contextOf(request, caller)));
    this.emit({ type: "account/rateLimits/updated", rateLimits });
    return rateLimits;
  }

  private contextOf(request: ConfigRequest, { originator }: Caller): LoginContext {
    return { host: this.host, settings: loadConfig(this.host, request).settings, originator };
  }

  private async track<T extends { done: Promise<void> }>(
    begin: (signal: AbortSignal) => Promise<T>,
  ): Promise<Omit<T, "done"> & { loginId: string }> {
    const controller = new AbortController();
    const { done, ...started } = await begin(AbortSignal.any([controller.signal, this.closing]));
    const loginId = crypto.randomUUID();
    // A failure is for `waitForSignIn` to report, and nobody may ever call that.
    done.catch(() => {});
    this.attempts.set(loginId, { done, cancel: () => controller.abort(new UserError("The sign-in was cancelled.")) });
    return { ...started, loginId };
  }
}
