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
