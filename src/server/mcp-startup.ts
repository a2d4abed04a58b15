// Tells a thread's clients how each of its MCP servers has started. A client that has asked for a reload waits for this.
import type { McpServerStatus } from "../protocol/mcp.ts";
import type { ClientHub } from "./hub.ts";

async function needsSignIn({ agent }: ClientHub, threadId: string, name: string): Promise<boolean> {
  const servers = await agent.request("mcpServer/details", { threadId, withResources: false });
  return servers.some((server) => server.name === name && server.authStatus === "not_logged_in");
}

async function announce(hub: ClientHub, threadId: string, { name, status, error }: McpServerStatus): Promise<void> {
  if (status === "disabled") return;
  const failureReason =
    status === "failed" && (await needsSignIn(hub, threadId, name)) ? "reauthenticationRequired" : null;
  hub.notify("mcpServer/startupStatus/updated", { threadId, name, status, error, failureReason }, threadId);
  if (status !== "starting") return;
  const servers = await hub.agent.request("mcpServerStatus/list", { threadId, awaited: name });
  const started = servers.find((server) => server.name === name);
  if (started) await announce(hub, threadId, started);
}

/** This never fails, since a thread that closes meanwhile has nobody left to tell. */
export function announceMcpStartup(hub: ClientHub, threadId: string): void {
  hub.agent
    .request("mcpServerStatus/list", { threadId })
    .then((servers) => Promise.all(servers.map((server) => announce(hub, threadId, server))))
    .catch(() => {});
}
