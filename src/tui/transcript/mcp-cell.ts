// How a call to an MCP server is drawn.
import type { McpToolCallItem } from "../../protocol/items.ts";
import { clean, fit, hang, oneLine, wrap } from "../text.ts";
import { style } from "../theme.ts";
import type { Cell, Look } from "./entries.ts";
import { branch, bullet, more } from "./tool-cells.ts";

const OUTPUT_LINES = 4;

export function resultText({ result, error }: McpToolCallItem): string {
  const blocks = result?.content.map((block) => (block.type === "text" ? block.text : `[${block.type}]`)) ?? [];
  return error?.message ?? (blocks.join("\n") || (JSON.stringify(result?.structuredContent) ?? ""));
}

export function mcpCell(item: McpToolCallItem, look: Look, { awaitsApproval }: Cell): string[] {
  const { width } = look;
  const verb = awaitsApproval
    ? "Proposed"
    : { inProgress: "Calling", completed: "Called", failed: "Failed" }[item.status];
  const name = style.accent(oneLine(`${item.server}.${item.tool}`));
  const heading = `${style.bold(verb)} ${name} ${style.dim(oneLine(JSON.stringify(item.arguments)))}`;
  const text = resultText(item).trimEnd();
  const lines = text ? text.split(/\r?\n/) : [];
  if (look.detail || look.raw) {
    return [
      ...hang(bullet(item.status), heading, width),
      ...branch(lines.flatMap((line) => wrap(clean(line), width - 4))),
    ];
  }
  const head = lines.slice(0, OUTPUT_LINES).map((line) => clean(line.slice(0, width * OUTPUT_LINES)));
  const rows = head.flatMap((line) => (item.error ? wrap(line, width - 4) : style.dim(fit(line, width - 4))));
  if (lines.length > head.length) rows.push(more(lines.length - head.length, look));
  return [fit(bullet(item.status) + heading, width), ...branch(rows)];
}
