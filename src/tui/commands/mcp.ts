// /mcp: the thread's MCP servers and their tools.

import { UserError } from "../../host/errors.ts";
import type { McpServerStatus } from "../../protocol/mcp.ts";
import { clean, headline, oneLine, plural, truncate, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import type { Ui } from "../ui.ts";

function rowsOf({ name, status, error, tools }: McpServerStatus, isVerbose: boolean, width: number): string[] {
  const paint = { ready: style.success, failed: style.error, starting: style.warning, disabled: style.dim }[status];
  const count = status === "ready" ? style.dim(` · ${plural(tools.length, "tool")}`) : "";
  const names = tools.map((tool) => oneLine(tool.name));
  const listed = isVerbose
    ? tools.map((tool, index) => truncate(`    ${names[index]} ${style.dim(oneLine(tool.description))}`, width))
    : wrapAfter("    ", style.dim(names.join(", ")), width);
  return [
    ...wrapAfter("  ", `${style.bold(oneLine(name))} ${paint(status)}${count}`, width),
    ...(error ? wrapAfter("    ", clean(error), width) : []),
    ...(tools.length > 0 ? listed : []),
  ];
}

export async function showServers(ui: Ui, text: string): Promise<void> {
  if (!["", "verbose", "reload"].includes(text)) throw new UserError("/mcp takes verbose, reload or nothing.");
  const threadId = ui.thread.id;
  if (text === "reload") await ui.agent.request("config/mcpServer/reload", { threadId });
  const servers = await ui.agent.request("mcpServerStatus/list", { threadId });
  if (servers.length === 0) return ui.notice("There are no MCP servers. Add one with codex mcp add, then /mcp reload.");
  ui.print((width) => [
    headline("MCP servers"),
    ...servers.flatMap((server) => rowsOf(server, text === "verbose", width)),
  ]);
}
