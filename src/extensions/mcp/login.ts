// Signing in to an MCP server: OAuth's code flow with PKCE, which ends at a server on this machine.
import {
  exchangeAuthorization,
  extractWWWAuthenticateParams,
  registerClient,
  startAuthorization,
} from "@modelcontextprotocol/sdk/client/auth.js";
import type { Settings } from "../../config/schema.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { settlesWithin } from "../../host/waiting.ts";
import { parseHttpUrl } from "../../model/providers.ts";
import { type AuthServer, type Challenge, discoverAuthServer, fetchFor, withTokens } from "./auth-server.ts";
import { McpCredentials } from "./credentials.ts";
import { configuredHeaders } from "./http.ts";
import type { HttpServer } from "./servers.ts";

const SIGN_IN_SECONDS = 300;
const PROBE_MS = 5000;

interface SignInOffer extends AuthServer {
  /** The server has refused a request for want of a sign-in, or says where to get one. */
  isOffered: boolean;
  challenge: Challenge;
}

export async function discoverSignIn(server: HttpServer, host: Host): Promise<SignInOffer> {
  const types = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const response = await fetchFor(host)(server.url, {
    method: "POST",
    headers: { ...configuredHeaders(server, host), ...types },
    body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }),
    signal: AbortSignal.timeout(PROBE_MS),
  });
  await response.body?.cancel();
  const challenge = extractWWWAuthenticateParams(response);
  const authServer = await discoverAuthServer(server, challenge, host);
  return { ...authServer, challenge, isOffered: response.status === 401 || authServer.metadata !== undefined };
}

function scopesFor(server: HttpServer, { challenge, offeredScopes, metadata }: SignInOffer): string[] {
  const scopes = server.scopes ?? challenge.scope?.split(" ") ?? offeredScopes ?? [];
  // Without this scope, some issuers give no refresh token.
  const lasting = scopes.length > 0 && metadata?.scopes_supported?.includes("offline_access");
  return [...new Set(lasting ? [...scopes, "offline_access"] : scopes)];
}

/** Waits for the browser to bring the code. A request without `state` is from somebody else, and changes nothing. */
function listen(server: HttpServer, settings: Settings, state: string, seconds: number) {
  const wanted = new URL(server.oauth.callback_url ?? settings.mcp_oauth_callback_url ?? "http://127.0.0.1/callback");
  const isLocal = ["127.0.0.1", "localhost"].includes(wanted.hostname);
  const { promise: code, resolve, reject } = Promise.withResolvers<string>();
  const listener = Bun.serve({
    hostname: "127.0.0.1",
    port: (isLocal && Number(wanted.port)) || (server.oauth.callback_port ?? settings.mcp_oauth_callback_port ?? 0),
    development: false,
    fetch(request) {
      const query = new URL(request.url).searchParams;
      if (query.get("state") !== state) return new Response("This link belongs to another sign-in.", { status: 400 });
      const given = query.get("code");
      const refusal = query.get("error_description") ?? query.get("error") ?? "no reason was given";
      if (given) resolve(given);
      else reject(new UserError(`${server.name} did not sign you in: ${refusal}`));
      return new Response("You can close this tab and go back to codEx.", { headers: { connection: "close" } });
    },
  });
  if (isLocal) wanted.port = String(listener.port);
  const timer = setTimeout(() => reject(new UserError(`Nobody signed in within ${seconds} s.`)), seconds * 1000);
  async function close(): Promise<void> {
    clearTimeout(timer);
    await settlesWithin(listener.stop(), 200);
    await listener.stop(true);
  }
  return { redirectUri: wanted.href, code, [Symbol.asyncDispose]: close };
}

async function clientFor(server: HttpServer, offer: SignInOffer, redirectUri: string, scope: string | undefined) {
  const { client_id, client_secret } = server.oauth;
  if (client_id) return { client_id, client_secret };
  if (offer.metadata && !offer.metadata.registration_endpoint) {
    throw new UserError(`${server.name} does not register new clients. Set oauth.client_id in its table.`);
  }
  const clientMetadata = {
    client_name: "codEx",
    redirect_uris: [redirectUri],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: "none",
  };
  const client = await registerClient(offer.issuer, { ...offer, clientMetadata, scope });
  const { token_endpoint_auth_method } = client;
  return { client_id: client.client_id, client_secret: client.client_secret, token_endpoint_auth_method };
}

/** `show` is given the page on which the person agrees. Resolves once the sign-in is stored. */
export async function signIn(
  server: HttpServer,
  offer: SignInOffer,
  {
    host,
    settings,
    show,
    seconds = SIGN_IN_SECONDS,
  }: { host: Host; settings: Settings; show(url: string): void; seconds?: number },
): Promise<void> {
  const credentials = new McpCredentials(server, host, settings);
  credentials.checkWritable();
  const { issuer } = offer;
  const state = crypto.randomUUID();
  const scopes = scopesFor(server, offer);
  const scope = scopes.join(" ") || undefined;
  await using callback = listen(server, settings, state, seconds);
  const { redirectUri } = callback;
  const clientInformation = await clientFor(server, offer, redirectUri, scope);
  const asking = { ...offer, clientInformation, redirectUrl: redirectUri, scope, state };
  const { authorizationUrl, codeVerifier } = await startAuthorization(issuer, asking);
  if (!parseHttpUrl(authorizationUrl.href)) throw new UserError(`The sign-in page of ${server.name} is no web page.`);
  show(authorizationUrl.href);
  const proof = { authorizationCode: await callback.code, codeVerifier, redirectUri };
  const tokens = await exchangeAuthorization(issuer, { ...offer, clientInformation, ...proof });
  using _ = await credentials.lock();
  await credentials.write(withTokens({ issuer, ...clientInformation, scopes }, tokens));
}
