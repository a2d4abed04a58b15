// /copy and /export. Control characters leave as escapes, since what is pasted or printed elsewhere could act on them.

import { writeFile } from "node:fs/promises";
import { codeOf, messageOf, UserError } from "../../host/errors.ts";
import { printable } from "../../host/printable.ts";
import type { ThreadItem } from "../../protocol/items.ts";
import { shortPath } from "../text.ts";
import { lex } from "../transcript/markdown.ts";
import { scriptOf } from "../transcript/scripts.ts";
import { resultText } from "../transcript/tool-cells.ts";
import type { Ui } from "../ui.ts";
import { choose } from "../views/menu.ts";
import { askText } from "../views/text-input.ts";
import { typedPath } from "./threads.ts";

type Token = ReturnType<typeof lex>[number];

const EXCERPT_LENGTH = 40;

function copyable(token: Token): { label: string; value: string }[] {
  if (token.type === "code") return [{ label: token.lang ? `Code (${token.lang})` : "Code", value: token.text }];
  if (token.type === "blockquote") return [{ label: "Quote", value: token.text }];
  const inner: Token[] = token.type === "list" ? token.items : token.type === "list_item" ? (token.tokens ?? []) : [];
  return inner.flatMap(copyable);
}

async function toClipboard(ui: Ui, text: string): Promise<void> {
  await ui.copyToClipboard(text);
  ui.flash("Copied");
}

export async function copyReply(ui: Ui): Promise<void> {
  const reply = ui.transcript.items().findLast((item) => item.type === "agentMessage")?.text;
  if (!reply) throw new UserError("There is no reply to copy yet.");
  const choices = [{ label: "Whole reply", value: reply }, ...lex(reply).flatMap(copyable)].map((choice) => {
    const [firstLine = ""] = choice.value.trim().split("\n", 1);
    return { ...choice, description: firstLine.slice(0, EXCERPT_LENGTH) };
  });
  const text = await choose(ui, { title: "Copy to the clipboard", choices });
  if (text !== undefined) await toClipboard(ui, text);
}

/** The fence is longer than any run of backticks inside. */
function fenced(language: string, text: string): string {
  const fence = "`".repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), 3));
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

function markdownOf(item: ThreadItem, cwd: string): string[] {
  switch (item.type) {
    case "userMessage":
      return ["## User", ...item.content.map((part) => (part.type === "text" ? part.text : "(an image)"))];
    case "agentMessage":
      return ["## codEx", item.text];
    case "commandExecution": {
      const outcome = item.exitCode ? `Exit code ${item.exitCode}.` : item.status === "declined" ? "Declined." : [];
      return [fenced("console", `$ ${scriptOf(item.argv)}\n${item.aggregatedOutput}`), outcome].flat();
    }
    case "fileChange":
      return item.changes.flatMap(({ path, kind, diff }) => [
        `Patch (${kind.type}, ${item.status}): ${shortPath(path, cwd)}`,
        fenced(kind.type === "update" ? "diff" : "", diff),
      ]);
    case "mcpToolCall":
      return [
        `Called ${item.server}.${item.tool}`,
        fenced("", `${JSON.stringify(item.arguments)}\n${resultText(item)}`),
      ];
    case "webSearch":
      return [`Searched the web: ${item.query}`];
    case "functionCallOutput":
      return [`Received from ${item.name}`];
    case "imageView":
      return [`Viewed ${shortPath(item.path, cwd)}`];
    case "imageGeneration":
      return item.savedPath ? [`Generated ${item.savedPath}`] : [];
    case "subAgentActivity":
      return [`Sub-agent ${item.agentPath}: ${item.kind}`];
    case "contextCompaction":
    case "reasoning":
      return [];
  }
}

export async function exportThread(ui: Ui, given: string): Promise<void> {
  const { id, name, cwd } = ui.thread;
  const blocks = ui.transcript.items().flatMap((item) => markdownOf(item, cwd));
  if (blocks.length === 0) throw new UserError("There is nothing to export yet.");
  const markdown = `${[`# ${name ?? "codEx thread"}`, ...blocks].join("\n\n")}\n`;
  const choices = [
    { label: "Copy to the clipboard", value: "clipboard" },
    { label: "Save to a file", value: "file" },
  ];
  const target = given ? "file" : await choose(ui, { title: "Export this thread as Markdown", choices });
  if (target === "clipboard") return toClipboard(ui, markdown);
  const file = target && (given || (await askText(ui, { title: "Save as", initial: `codex-${id}.md` })));
  if (!file) return;
  const path = typedPath(ui, file);
  await writeFile(path, printable(markdown), { flag: "wx", mode: 0o600 }).catch((error: unknown) => {
    const cause = codeOf(error) === "EEXIST" ? "it exists already. Choose another name." : messageOf(error);
    throw new UserError(`Cannot save ${path}: ${cause}`);
  });
  ui.notice(`Saved ${shortPath(path, cwd)}`);
}
