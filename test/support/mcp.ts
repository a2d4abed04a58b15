// MCP servers for tests, and a person who agrees to every sign-in.
import { join } from "node:path";
import { call } from "./model.ts";

export const packaged = (name) =>
  join(import.meta.dir, "../../node_modules/@modelcontextprotocol", name, "dist/index.js");

/** Keeps a test away from the machine's keyring. */
export const IN_FILE = 'mcp_oauth_credentials_store = "file"\n';

export const stdioServer = (name, args, keys = "") =>
  `[mcp_servers.${name}]\ncommand = "${process.execPath}"\nargs = ${JSON.stringify(args)}\n${keys}\n`;

export const ODD_SERVER = join(import.meta.dir, "mcp-server.ts");
export const odd = (keys = "") => stdioServer("odd", [ODD_SERVER], `required = true\n${keys}`);

export const use = (server, tool, input = {}) => call(tool, input, { namespace: `mcp__${server}` });
export const search = (query) => ({
  type: "tool_search_call",
  call_id: "search",
  execution: "client",
  arguments: { query },
});

/** Runs `codex mcp`, and hands any sign-in page that it prints to `visit`. */
export async function signingIn(box, args, visit = fetch) {
  const child = box.start(["mcp", ...args]);
  let stdout = "";
  let visiting = null;
  for await (const bytes of child.stdout) {
    stdout += Buffer.from(bytes);
    const page = stdout.match(/^(http\S+)\n/m)?.[1];
    if (page) visiting ??= visit(page);
  }
  await visiting;
  return { stdout, stderr: await child.stderr.text(), status: await child.exited };
}

/** A server and its issuer, beside the scripted model. Only the newest tokens work. */
export function guardedServer(box) {
  const { origin } = new URL(box.model.url);
  const server = { url: `${origin}/mcp`, serial: 0, isExpired: false };
  const results = {
    initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "", version: "" } },
    "tools/list": { tools: [{ name: "look", inputSchema: {}, annotations: { readOnlyHint: true } }] },
    "tools/call": { content: [{ type: "text", text: "seen" }] },
  };
  const notFound = () => new Response(null, { status: 404 });
  box.model.routes = {
    "/.well-known/oauth-protected-resource/mcp": { resource: server.url, authorization_servers: [origin] },
    "/.well-known/oauth-authorization-server": notFound,
    "/register": (body) => ({ ...body, client_id: "client" }),
    "/authorize": (_, { url }) => {
      const query = new URL(url).searchParams;
      return Response.redirect(`${query.get("redirect_uri")}?code=good&state=${query.get("state")}`);
    },
    "/token": ({ code, refresh_token }) => {
      if (code !== "good" && refresh_token !== `refresh-${server.serial}`) {
        return Response.json({ error: "invalid_grant" }, { status: 400 });
      }
      Object.assign(server, { isExpired: false, serial: server.serial + 1 });
      return {
        token_type: "Bearer",
        access_token: `access-${server.serial}`,
        refresh_token: `refresh-${server.serial}`,
      };
    },
    "/mcp": (body, { headers }) => {
      if (server.isExpired || headers.authorization !== `Bearer access-${server.serial}`) {
        return new Response(null, { status: 401 });
      }
      if (!body?.method || body.id === undefined) return new Response(null, { status: body ? 202 : 405 });
      return { jsonrpc: "2.0", id: body.id, result: results[body.method] };
    },
  };
  return server;
}
