// What the person has typed, in $CODEX_HOME/history.jsonl. Codex shares the file, and its lock.
import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Config } from "../../config/config.ts";
import { decodeText, writeAtomically } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { appendJsonLines, parseJsonLines } from "../../host/json-lines.ts";
import { waitForLock } from "../../host/lock.ts";
import { removeTemporaryFilesOf } from "../../host/temporary-files.ts";
import type { Params, Result } from "../../protocol/requests.ts";

/** Trimming leaves room, so that the next prompt need not trim again. */
const KEPT_SHARE = 0.8;
const PAGE_BYTES = 2 ** 19;

const historyPath = (host: Host): string => join(host.codexHome, "history.jsonl");

/** Up to `length` bytes that end at `end`, less the part of a line with which they begin. */
function wholeLinesBefore(fd: number, end: number, length: number): Buffer {
  const start = Math.max(0, end - length);
  const bytes = Buffer.alloc(end - start);
  readSync(fd, bytes, { position: start });
  const lines = start === 0 ? bytes : bytes.subarray(bytes.indexOf("\n") + 1 || bytes.length);
  return lines.length > 0 || start === 0 ? lines : wholeLinesBefore(fd, end, 2 * length);
}

/** Reads one page from the end of the file, since a history of years is opened to recall the last prompt. */
export function listPrompts(host: Host, { before = Infinity }: Params<"history/list">): Result<"history/list"> {
  const path = historyPath(host);
  if (!existsSync(path)) return { prompts: [], warnings: [] };
  using file = new DisposableStack();
  const fd = file.adopt(openSync(path, "r"), closeSync);
  const end = Math.min(before, fstatSync(fd).size);
  const page = wholeLinesBefore(fd, end, PAGE_BYTES);
  const start = end - page.length;
  const damaged: number[] = [];
  const entries = parseJsonLines(decodeText(page), v.object({ text: v.string() }), (line) => damaged.push(line));
  const listed = { prompts: entries.map(({ text }) => text), earlier: start || undefined };
  if (damaged[0] === undefined) return { ...listed, warnings: [] };
  const line = damaged[0] + readFileSync(path).subarray(0, start).toString("latin1").split("\n").length - 1;
  const others = damaged.length > 1 ? ` and ${damaged.length - 1} more` : "";
  return {
    ...listed,
    warnings: [`The history leaves out what is damaged in ${path}: line ${line}${others}. Mend or delete it.`],
  };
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
  appendJsonLines(path, [{ session_id: threadId, ts: Math.floor(Date.now() / 1000), text }]);
  if (maxBytes && statSync(path).size > maxBytes) trim(host, path, Math.floor(maxBytes * KEPT_SHARE));
}
