// A ChatGPT sign-in in use: a live token, one account, and the backend that the account's data must go to. Nothing is
// sent to a model until that backend is known.
import * as v from "valibot";
import { UserError } from "../../../host/errors.ts";
import { ModelFailure } from "../../failures.ts";
import { callJson } from "../../json-call.ts";
import { OPENAI_URL, type Provider, parseHttpUrl } from "../../providers.ts";
import type { Access } from "../access.ts";
import type { Login, LoginContext } from "../login.ts";
import { type Account, accountOf, requireAllowedWorkspace } from "./account.ts";
import { ownerOf } from "./issuer.ts";
import { freshTokens } from "./refresh.ts";

type PlanLogin = Exclude<Login, { mode: "apikey" }>;

const UNCONSTRAINED = "NO_CONSTRAINT";
const Routing = v.object({
  id: v.string(),
  workspace_backend_origin: v.nullish(v.string(), UNCONSTRAINED),
  account_routing_override: v.nullish(v.string(), UNCONSTRAINED),
});
type Routing = v.InferOutput<typeof Routing>;

/** What ChatGPT has said about accounts. All threads share it, so that a new thread or setting does not ask again. */
class AccountCache {
  readonly routings = new Map<string, Routing>();
  readonly owners = new Map<string, Account>();
}

export function backendUrl({ settings }: LoginContext, path: string): URL {
  const url = parseHttpUrl(`${settings.chatgpt_base_url.replace(/\/+$/, "")}/${path}`);
  if (url) return url;
  throw new UserError("chatgpt_base_url must be a URL that starts with http:// or https://.");
}

export class ChatGptSession {
  private accountId: string | undefined;
  private rejectedToken: string | undefined;
  /** The token that replaced a rejected one. If it is rejected at once too, another refresh will not help. */
  private replacement: { token: string; at: number } | undefined;

  constructor(
    private readonly provider: Provider,
    private readonly caller: LoginContext,
  ) {}

  async access(login: PlanLogin, signal?: AbortSignal): Promise<Access> {
    const { token, account } = await this.identify(login, signal);
    const id = account.chatgpt_account_id;
    requireAllowedWorkspace(account, this.caller.settings);
    this.accountId ??= id;
    if (id !== this.accountId) {
      throw new UserError("Another ChatGPT account has signed in. To go on under it, resume this thread.");
    }
    const headers = {
      ...(id && { "chatgpt-account-id": id }),
      ...(account.chatgpt_account_is_fedramp && { "x-openai-fedramp": "true" }),
    };
    const { base_url } = this.provider;
    const baseUrl = base_url === OPENAI_URL ? backendUrl(this.caller, "codex").href : base_url;
    return { token, headers, baseUrl, isChatGpt: true };
  }

  rejected({ token }: Access): void {
    const { replacement } = this;
    const isNew = replacement && replacement.token === token && Date.now() - replacement.at < 60_000;
    if (!isNew) this.rejectedToken = token;
  }

  private async identify(login: PlanLogin, signal?: AbortSignal): Promise<{ token: string; account: Account }> {
    if (login.mode === "accessToken") {
      const { owners } = this.caller.host.instances.of(AccountCache);
      const account = owners.get(login.token) ?? (await ownerOf(this.caller, login.token, signal));
      owners.set(login.token, account);
      return { token: login.token, account };
    }
    const tokens = await freshTokens(this.caller, login, this.rejectedToken, signal);
    if (login.tokens.access_token === this.rejectedToken)
      this.replacement = { token: tokens.access_token, at: Date.now() };
    this.rejectedToken = undefined;
    return { token: tokens.access_token, account: accountOf(tokens) };
  }

  async route(access: Access, signal?: AbortSignal): Promise<Access> {
    const base = new URL(access.baseUrl ?? this.provider.base_url);
    // A gateway that the person has put in between does its own routing.
    if (base.origin !== backendUrl(this.caller, "").origin) return access;
    const { workspace_backend_origin: origin, account_routing_override: region } = await this.routing(access, signal);
    if (origin !== UNCONSTRAINED && URL.parse(origin)?.protocol !== "https:") {
      throw new UserError(`ChatGPT routes this account to ${origin}, which is not an https address.`);
    }
    return {
      ...access,
      baseUrl: origin === UNCONSTRAINED ? base.href : new URL(origin).origin + base.pathname + base.search,
      headers: { ...access.headers, ...(region !== UNCONSTRAINED && { "x-openai-account-routing-override": region }) },
    };
  }

  private async routing(access: Access, signal?: AbortSignal): Promise<Routing> {
    const url = backendUrl(this.caller, "wham/accounts/check");
    const key = `${url} ${this.accountId}`;
    const { routings } = this.caller.host.instances.of(AccountCache);
    const known = routings.get(key);
    if (known) return known;
    const headers = { ...access.headers, authorization: `Bearer ${access.token}` };
    const call = { url, headers, secrets: [access.token], signal };
    const { value } = await callJson(this.caller, call, v.object({ accounts: v.array(Routing) })).catch((error) => {
      if (error instanceof ModelFailure && error.status === 401) this.rejected(access);
      throw error;
    });
    const routing = value.accounts.find(({ id }) => id === this.accountId);
    if (!routing) throw new UserError("ChatGPT does not list the workspace of this sign-in. Run `codex login` again.");
    routings.set(key, routing);
    return routing;
  }
}
