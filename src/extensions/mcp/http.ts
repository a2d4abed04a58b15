// MCP over streamable HTTP. The server's headers and tokens go to its own origin alone, a token that has run out is
// refreshed, and nothing here ever opens a browser.
import { extractWWWAuthenticateParams } from "@modelcontextprotocol/sdk/client/auth.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { Settings } from "../../config/schema.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { shellJoin } from "../../host/quote.ts";
import { type Challenge, discoverAuthServer, fetchFor, refresh } from "./auth-server.ts";
import { CallStreams } from "./call-streams.ts";
import { type Grant, McpCredentials } from "./credentials.ts";
import { withMarkedNumbers } from "./numbers.ts";
import type { HttpServer } from "./servers.ts";

/** The headers that the settings give, with lower-case names. */
export function configuredHeaders(server: HttpServer, { env }: Host): Record<string, string> {
  const { bearer_token_env_var: variable } = server;
  if (variable && !env[variable]) throw new UserError(`Its token should be in ${variable}, which is not set.`);
  const headers = [
    ...Object.entries(server.http_headers ?? {}),
    ...Object.entries(server.env_http_headers ?? {}).map(([name, from]) => [name, env[from]]),
    ["authorization", variable && `Bearer ${env[variable]}`],
  ];
  return Object.fromEntries(headers.flatMap(([name = "", value]) => (value ? [[name.toLowerCase(), value]] : [])));
}

function signInNeeded({ name }: HttpServer, { error, scope }: Challenge, grant: Grant | undefined): UserError {
  const scopes = new Set([...(grant?.scopes ?? []), ...(scope?.split(" ") ?? [])]);
  const flags = error === "insufficient_scope" ? ["--scopes", [...scopes].join(",")] : [];
  return new UserError(`It needs a sign-in. Run: ${shellJoin(["codex", "mcp", "login", name, ...flags])}`);
}

export class HttpTransport extends StreamableHTTPClientTransport {
  /** Why codEx closed the transport. */
  closeReason: string | undefined;
}

export function httpTransport(server: HttpServer, settings: Settings, host: Host): HttpTransport {
  const configured = configuredHeaders(server, host);
  const credentials = new McpCredentials(server, host, settings);
  // A reply that is past its limit must not be resumed.
  const plainFetch = fetchFor(host, (error) => {
    transport.closeReason = messageOf(error);
    void transport.close();
  });
  let grant: Grant | undefined;

  /** Another process may have signed in or refreshed already. */
  async function renew(refused: Grant | undefined, challenge: Challenge): Promise<Grant | undefined> {
    using _ = await credentials.lock();
    const stored = await credentials.read();
    if (stored?.access_token !== refused?.access_token) return stored;
    if (!stored?.refresh_token || challenge.error === "insufficient_scope") return undefined;
    try {
      const fresh = await refresh(stored, await discoverAuthServer(server, challenge, host), server);
      if (fresh) await credentials.write(fresh);
      return fresh;
    } catch (error) {
      if (["invalid_grant", "invalid_client"].includes(Object(error).errorCode)) return undefined;
      throw error;
    }
  }

  const send = (url: string | URL, init: RequestInit, token: string | undefined) => {
    const headers = { ...configured, ...Object.fromEntries(new Headers(init.headers)) };
    return plainFetch(url, { ...init, headers: token ? { ...headers, authorization: `Bearer ${token}` } : headers });
  };
  const isRefusal = (response: Response) =>
    response.status === 401 || extractWWWAuthenticateParams(response).error === "insufficient_scope";

  // The SDK follows redirects only within the origin.
  const fetch: FetchLike = async (url, init = {}) => {
    if (configured.authorization) return send(url, init, undefined);
    grant ??= await credentials.read();
    const used = grant;
    let response = await send(url, init, used?.access_token);
    if (!isRefusal(response)) return response;
    const renewed = await renew(used, extractWWWAuthenticateParams(response));
    grant = renewed ?? grant;
    if (renewed) response = await send(url, init, renewed.access_token);
    if (isRefusal(response)) throw signInNeeded(server, extractWWWAuthenticateParams(response), grant);
    return response;
  };
  const streams = new CallStreams((message) => transport.onmessage?.(message));
  const transport: HttpTransport = new HttpTransport(new URL(server.url), {
    fetch: async (url, init = {}) => {
      const response = await streams.watch(init, fetch(url, init));
      return response.ok ? withMarkedNumbers(response) : response;
    },
  });
  return transport;
}
