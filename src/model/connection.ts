// Builds the address and the headers of any request to one provider, with the current credentials.
import type * as v from "valibot";
import { type Access, secretsOf } from "./auth/access.ts";
import { type Credentials, credentialsFor } from "./auth/credentials.ts";
import type { LoginContext } from "./auth/login.ts";
import { ModelFailure } from "./failures.ts";
import { callerHeaders, callJson, type JsonCall, type JsonReply } from "./json-call.ts";
import { chooseProvider, endpoint, type Provider, providerHeaders } from "./providers.ts";
import { RoutingCookies } from "./routing-cookies.ts";
import { WIRES } from "./wires/index.ts";
import type { Quirks } from "./wires/quirks.ts";

export class Connection {
  readonly provider: Provider;
  readonly credentials: Credentials;
  /** The namespaces of the reserved tools whose schemas the provider has refused. */
  readonly refusedNamespaces = new Set<string>();
  /** The quirks of each model that has refused a request, and has taken it once they were allowed for. */
  readonly learntQuirks = new Map<string, Quirks>();
  /** This turns false once WebSockets have proved not to work. */
  usesWebSocket: boolean;

  constructor(readonly caller: LoginContext) {
    this.provider = chooseProvider(caller.settings, caller.host.env);
    this.credentials = credentialsFor(this.provider, caller);
    this.usesWebSocket =
      this.provider.supports_websockets && WIRES[this.provider.wire_api].abilities.hasWebSocket === true;
  }

  url(path: string, { baseUrl }: Access): URL {
    return endpoint({ ...this.provider, base_url: baseUrl ?? this.provider.base_url }, path);
  }

  headers({ token, headers }: Access): Record<string, string> {
    const residency = this.caller.settings.required?.residency;
    return {
      ...callerHeaders(this.caller),
      ...providerHeaders(this.provider, this.caller.host.env),
      ...headers,
      ...(residency && { "x-openai-internal-codex-residency": residency }),
      ...WIRES[this.provider.wire_api].accessHeaders(token),
    };
  }

  /** A request that carries the conversation may have to go to a backend of the account's own. */
  async routedAccess(signal?: AbortSignal): Promise<Access> {
    const access = await this.credentials.access(signal);
    return (await this.credentials.route?.(access, signal)) ?? access;
  }

  cookiesFor({ isChatGpt }: Access): RoutingCookies | undefined {
    return isChatGpt ? this.caller.host.instances.of(RoutingCookies) : undefined;
  }

  authorize(call: JsonCall, access: Access): JsonCall {
    const headers = { ...call.headers, ...this.cookiesFor(access)?.headerFor(call.url), ...this.headers(access) };
    return { ...call, headers, secrets: secretsOf(access), sign: access.sign };
  }

  /** A rejected token is renewed, and the call is made once more. */
  async call<T>(
    describe: (access: Access) => JsonCall,
    schema: v.GenericSchema<unknown, T>,
    signal?: AbortSignal,
    { isRouted = false } = {},
  ): Promise<JsonReply<T>> {
    for (let mayRetry = true; ; mayRetry = false) {
      const access = await (isRouted ? this.routedAccess(signal) : this.credentials.access(signal));
      const call = this.authorize({ ...describe(access), signal }, access);
      try {
        const reply = await callJson(this.caller, call, schema);
        this.cookiesFor(access)?.keep(call.url, reply.headers);
        return reply;
      } catch (error) {
        if (!(mayRetry && error instanceof ModelFailure && error.status === 401)) throw error;
        this.credentials.rejected?.(access);
      }
    }
  }
}
