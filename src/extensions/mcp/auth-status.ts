// How codEx proves itself to an MCP server. A server for which nothing is stored is asked whether it offers a sign-in.
import type { Settings } from "../../config/schema.ts";
import type { Host } from "../../host/host.ts";
import type { McpServerDetails } from "../../protocol/mcp.ts";
import { McpCredentials } from "./credentials.ts";
import { isHttp, type McpServer } from "./servers.ts";

export async function authStatus(
  server: McpServer,
  settings: Settings,
  host: Host,
): Promise<McpServerDetails["authStatus"]> {
  if (!isHttp(server) || !server.enabled) return "unsupported";
  const headers = Object.keys({ ...server.http_headers, ...server.env_http_headers });
  if (server.bearer_token_env_var || headers.some((name) => /^authorization$/i.test(name))) return "bearer_token";
  if (await new McpCredentials(server, host, settings).read()) return "o_auth";
  const { discoverSignIn } = await import("./login.ts");
  const offer = await discoverSignIn(server, host).catch(() => undefined);
  return offer?.isOffered ? "not_logged_in" : "unsupported";
}
