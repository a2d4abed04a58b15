// Signing in through the browser: OAuth's code flow with PKCE, which ends at a server on this machine.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, messageOf, UserError } from "../../../host/errors.ts";
import { httpRequest } from "../../../host/http.ts";
import { settlesWithin } from "../../../host/waiting.ts";
import { type LoginContext, requireAllowed } from "../login.ts";
import { allowedWorkspaces } from "./account.ts";
import { apiKeyFor, CLIENT_ID, exchangeCode, issuerUrl, storeTokens } from "./issuer.ts";

export interface BrowserSignIn {
  authUrl: string;
  /** Settles once the sign-in is stored or has failed, and the port is free. */
  done: Promise<void>;
}

const HOSTNAME = "127.0.0.1";
/** The issuer redirects only to these two ports. */
const PORT = 1455;
const SPARE_PORT = 1457;
const SCOPE = "openid profile email offline_access api.connectors.read api.connectors.invoke";

type Handler = (request: Request) => Response | Promise<Response>;

const page = (text: string, status = 200) =>
  new Response(`${text}\n`, { status, headers: { "content-type": "text/plain; charset=utf-8", connection: "close" } });

function tryToServe(port: number, fetch: Handler): Bun.Server<undefined> | undefined {
  try {
    return Bun.serve({ hostname: HOSTNAME, port, fetch, idleTimeout: 0, development: false });
  } catch (error) {
    if (codeOf(error) === "EADDRINUSE" || codeOf(error) === "EACCES") return undefined;
    throw error;
  }
}

/** A busy port is most often held by a sign-in that was left unfinished, which ends when asked. */
async function serve({ host }: LoginContext, fetch: Handler): Promise<Bun.Server<undefined>> {
  let server = tryToServe(PORT, fetch);
  if (server) return server;
  const cancel = { method: "GET", headers: {}, signal: AbortSignal.timeout(1000) } as const;
  await httpRequest(new URL(`http://${HOSTNAME}:${PORT}/cancel`), cancel, host.env).catch(() => {});
  await sleep(200);
  server = tryToServe(PORT, fetch) ?? tryToServe(SPARE_PORT, fetch);
  if (server) return server;
  throw new UserError(
    `Ports ${PORT} and ${SPARE_PORT} are both in use. Free one, or run \`codex login --device-auth\`.`,
  );
}

export async function startBrowserSignIn(caller: LoginContext, signal: AbortSignal): Promise<BrowserSignIn> {
  requireAllowed("chatgpt", caller.settings);
  const authUrl = issuerUrl(caller, "/oauth/authorize");
  const state = randomBytes(32).toString("base64url");
  const code_verifier = randomBytes(64).toString("base64url");
  const { promise: ended, resolve, reject } = Promise.withResolvers<void>();
  let exchanging: Promise<void> | undefined;

  async function finish(query: URLSearchParams): Promise<void> {
    const code = query.get("code");
    const refusal = query.get("error_description") ?? query.get("error") ?? "no reason was given";
    if (!code) throw new UserError(`OpenAI did not sign you in: ${refusal}`);
    const tokens = await exchangeCode(caller, { code, redirect_uri, code_verifier }, signal);
    await storeTokens(caller, tokens, await apiKeyFor(caller, tokens, signal));
  }

  const server = await serve(caller, async (request) => {
    const { pathname, searchParams: query } = new URL(request.url);
    if (pathname === "/cancel") {
      reject(new UserError("This sign-in was cancelled by another one."));
      return page("Cancelled.");
    }
    if (pathname !== "/auth/callback") return page("There is no such page.", 404);
    if (query.get("state") !== state) return page("This link belongs to another sign-in. Use the newest one.", 400);
    // A code works once, and a browser may ask twice.
    exchanging ??= finish(query);
    exchanging.then(resolve, reject);
    return exchanging.then(
      () => page("You are signed in to codEx, and can close this tab."),
      (error) => page(messageOf(error), 400),
    );
  });
  const redirect_uri = `http://${HOSTNAME}:${server.port}/auth/callback`;
  const workspaces = allowedWorkspaces(caller.settings).join(",");
  authUrl.search = new URLSearchParams({
    response_type: "code",
    client_id: CLIENT_ID,
    redirect_uri,
    code_challenge: Bun.SHA256.hash(code_verifier, "base64url"),
    code_challenge_method: "S256",
    state,
    scope: SCOPE,
    id_token_add_organizations: "true",
    codex_cli_simplified_flow: "true",
    originator: caller.originator,
    ...(workspaces && { allowed_workspace_id: workspaces }),
  }).toString();

  if (signal.aborted) reject(signal.reason);
  signal.addEventListener("abort", () => reject(signal.reason));
  const done = ended.finally(async () => {
    // The last page gets a moment to leave, but a connection that a browser keeps open is not waited for.
    await settlesWithin(server.stop(), 200);
    await server.stop(true);
  });
  return { authUrl: authUrl.href, done };
}
