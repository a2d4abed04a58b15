// Who may sign a person in to an MCP server, as the server itself tells it.
import {
  discoverOAuthServerInfo,
  type extractWWWAuthenticateParams,
  refreshAuthorization,
} from "@modelcontextprotocol/sdk/client/auth.js";
import type { OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";
import { checkResourceAllowed } from "@modelcontextprotocol/sdk/shared/auth-utils.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { type HttpRequest, httpRequest, sizeGuard } from "../../host/http.ts";
import type { Grant } from "./credentials.ts";
import type { HttpServer } from "./servers.ts";

/** What a server's refusal says. */
export type Challenge = ReturnType<typeof extractWWWAuthenticateParams>;
export type AuthServer = Awaited<ReturnType<typeof discoverAuthServer>>;

const REQUEST_TIMEOUT_MS = 30_000;

/** The SDK's requests take the same way out as all others. `onCut` hears of a reply that has passed its limit. */
export function fetchFor({ env }: Host, onCut?: (error: unknown) => void): FetchLike {
  return async (url, { method = "GET", headers, body, signal } = {}) => {
    const request = { method, headers: Object.fromEntries(new Headers(headers)), body: body?.toString() };
    const timed = { ...request, signal: signal ?? AbortSignal.timeout(REQUEST_TIMEOUT_MS) } as HttpRequest;
    const response = await httpRequest(new URL(url), timed, env);
    const guard = sizeGuard(response);
    const bounded = new TransformStream({
      transform(chunk, controller) {
        try {
          controller.enqueue(guard(chunk));
        } catch (error) {
          onCut?.(error);
          throw error;
        }
      },
    });
    return new Response(response.body?.pipeThrough(bounded), response);
  };
}

export async function discoverAuthServer(server: HttpServer, { resourceMetadataUrl }: Challenge, host: Host) {
  const fetchFn = fetchFor(host);
  // Some servers answer every GET with their endless stream of events, or with their home page.
  const fetchDocument: FetchLike = async (url, init) => {
    const response = await fetchFn(url, init);
    if (!response.ok || !/^text\/(event-stream|html)/.test(response.headers.get("content-type") ?? "")) return response;
    await response.body?.cancel();
    return new Response(null, { status: 404 });
  };
  const found = await discoverOAuthServerInfo(server.url, { resourceMetadataUrl, fetchFn: fetchDocument });
  const claimed = found.resourceMetadata?.resource;
  // Otherwise a server could have a token made out to another one, and keep it.
  const isOwn = !claimed || checkResourceAllowed({ requestedResource: server.url, configuredResource: claimed });
  if (!isOwn && !server.oauth_resource) {
    throw new UserError(`${server.name} asks for a sign-in to ${claimed}, which is not its own address.`);
  }
  return {
    issuer: found.authorizationServerUrl,
    metadata: found.authorizationServerMetadata,
    resource: server.oauth_resource ?? claimed,
    offeredScopes: found.resourceMetadata?.scopes_supported,
    fetchFn,
  };
}

/** Updates a grant from a token response. What the response leaves out stays as it was. */
export function withTokens(grant: Omit<Grant, "access_token">, tokens: OAuthTokens): Grant {
  return {
    ...grant,
    access_token: tokens.access_token,
    expires_at: tokens.expires_in === undefined ? undefined : Date.now() + tokens.expires_in * 1000,
    refresh_token: tokens.refresh_token ?? grant.refresh_token,
    scopes: tokens.scope?.split(" ") ?? grant.scopes,
  };
}

/** Resolves to undefined if the grant cannot be refreshed. A refresh token goes only to the issuer that gave it. */
export async function refresh(grant: Grant, authServer: AuthServer, server: HttpServer): Promise<Grant | undefined> {
  const { refresh_token: refreshToken, client_id, token_endpoint_auth_method } = grant;
  const issuers = [authServer.issuer, grant.issuer ?? authServer.issuer].map((issuer) => issuer.replace(/\/$/, ""));
  if (!refreshToken || issuers[0] !== issuers[1]) return undefined;
  const client_secret = grant.client_secret ?? server.oauth.client_secret;
  const clientInformation = { client_id, client_secret, token_endpoint_auth_method };
  return withTokens(
    grant,
    await refreshAuthorization(authServer.issuer, { ...authServer, clientInformation, refreshToken }),
  );
}
