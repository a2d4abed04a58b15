// What the person has typed, in $CODEX_HOME/history.jsonl. Codex shares the file, and its lock.
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Config } from "../../config/config.ts";
import { writeAtomically } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { appendJsonLine, readJsonLines } from "../../host/json-lines.ts";
import { waitForLock } from "../../host/lock.ts";
import { removeTemporaryFilesOf } from "../../host/temporary-files.ts";
import type { Params } from "../../protocol/requests.ts";

/** Trimming leaves room, so that the next prompt need not trim again. */
const KEPT_SHARE = 0.8;

const historyPath = (host: Host): string => join(host.codexHome, "history.jsonl");

export function listPrompts(host: Host): { prompts: string[]; warnings: string[] } {
  const path = historyPath(host);
  const damaged: number[] = [];
  const entries = readJsonLines(path, v.object({ text: v.string() }), (line) => damaged.push(line));
  const others = damaged.length > 1 ? ` and ${damaged.length - 1} more` : "";
  const warning = `The history leaves out what is damaged in ${path}: line ${damaged[0]}${others}. Mend or delete it.`;
  return { prompts: entries.map(({ text }) => text), warnings: damaged.length > 0 ? [warning] : [] };
}

function rewrite(host: Host, content: Uint8Array): void {
  // Windows cannot replace a file that is open, as the lock holds this one.
  const write = host.platform === "win32" ? writeFileSync : writeAtomically;
  write(historyPath(host), content);
}

/** Drops the oldest lines, but never the newest. */
function trim(host: Host, path: string, keptBytes: number): void {
  const content = readFileSync(path);
  const newest = content.lastIndexOf("\n", -2) + 1;
  rewrite(host, content.subarray(Math.min(content.indexOf("\n", content.length - keptBytes - 1) + 1, newest)));
}

/** Drops the thread's lines, damaged ones too, and keeps every byte of the others. */
export async function forgetPrompts(host: Host, threadId: string): Promise<void> {
  const path = historyPath(host);
  if (!existsSync(path)) return;
  using _ = await waitForLock(path, "exclusive");
  removeTemporaryFilesOf(path);
  const lines = readFileSync(path, "latin1").split("\n");
  const kept = lines.filter((line) => line.match(/"session_id"\s*:\s*"([^"]*)"/)?.[1] !== threadId);
  if (kept.length < lines.length) rewrite(host, Buffer.from(kept.join("\n"), "latin1"));
}

export async function appendPrompt(
  host: Host,
  { settings }: Config,
  { threadId, text }: Params<"history/append">,
): Promise<void> {
  const { persistence, max_bytes: maxBytes } = settings.history;
  if (persistence === "none" || !text.trim()) return;
  const path = historyPath(host);
  using _ = await waitForLock(path, "exclusive");
  appendJsonLine(path, { session_id: threadId, ts: Math.floor(Date.now() / 1000), text });
  if (maxBytes && statSync(path).size > maxBytes) trim(host, path, Math.floor(maxBytes * KEPT_SHARE));
}
