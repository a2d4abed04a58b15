// Sums up threads that have gone idle, each in a file of its own. A thread goes only to the provider that it ran on.
import { statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as pause } from "node:timers/promises";
import * as v from "valibot";
import type { MemoryPaths } from "../../config/memories.ts";
import type { Settings } from "../../config/schema.ts";
import { writeAtomically } from "../../host/files.ts";
import type { Secrets } from "../../host/secrets.ts";
import type { ThreadItem } from "../../protocol/items.ts";
import type { ThreadSummary } from "../../protocol/threads.ts";
import { rolloutFileAt } from "../../rollout/files.ts";
import { Listing } from "../../rollout/listing.ts";
import { FORMAT_VERSION } from "../../rollout/meta.ts";
import { recordsFromStart } from "../../rollout/read.ts";
import { kindOf, loadRecord, type RolloutRecord } from "../../rollout/records.ts";
import { transcriptOf } from "../../rollout/transcript.ts";
import { liveRecordsOf } from "../../rollout/turns.ts";
import { truncateMiddle } from "../../tools/truncate.ts";
import extensionNote from "../prompts/memory-extension.md" with { type: "text" };
import instructions from "../prompts/memory-extract.md" with { type: "text" };
import { messageLine } from "../thread/input.ts";
import type { MemoryModel } from "./ask.ts";
import type { CodexState } from "./codex-state.ts";
import { redact } from "./redact.ts";

const HOUR_SECONDS = 3600;
/** The work pauses after this many records or items, so that a long rollout holds up no key and no turn. */
const SLICE = 100;
const ITEM_TOKENS = 2000;
const SUMMARY_TOKENS = 1500;

const fields = { thread_summary: { type: "string" } };
const Reply = v.object({ thread_summary: v.pipe(v.string(), v.trim()) });

/** The threads that a person held with this provider, that are idle and not too old. The latest comes first. */
export async function* idleThreads(codexHome: string, settings: Settings): AsyncGenerator<ThreadSummary> {
  const { min_rollout_idle_hours: idleHours, max_rollout_age_days: ageDays } = settings.memories;
  const listing = new Listing(codexHome);
  let cursor: string | undefined;
  do {
    const page = await listing.page({ cursor, sortKey: "updated_at" });
    for (const thread of page.data) {
      const hours = (Date.now() / 1000 - thread.updatedAt) / HOUR_SECONDS;
      if (hours > ageDays * 24) return;
      const isInteractive = thread.source === "cli" || thread.source === "vscode";
      if (isInteractive && hours >= idleHours && thread.modelProvider === settings.model_provider) yield thread;
    }
    cursor = page.nextCursor ?? undefined;
    await pause();
  } while (cursor);
}

/** An imported thread has no turn context, since it has run on none of the providers. */
function mayBeSent(records: RolloutRecord[], provider: string, codex: CodexState): boolean {
  const facts = records.flatMap((record) => loadRecord(record, "session_meta", "provider", "memory_mode") ?? []);
  const meta = facts.find((fact) => fact.kind === "session_meta")?.value;
  const modes = facts.flatMap(({ value }) => ("memory_mode" in value && value.memory_mode) || []);
  return (
    meta !== undefined &&
    (meta.format_version ?? 0) <= FORMAT_VERSION &&
    (modes.at(-1) ?? "enabled") === "enabled" &&
    facts.every(({ kind, value }) => kind === "memory_mode" || value.model_provider === provider) &&
    records.some((record) => kindOf(record) === "turn_context") &&
    ![meta.id, meta.forked_from_id].some((id) => id && codex.excludes(id, provider))
  );
}

/** A script's call is stored only as an item of the transcript, and an older Codex's only in the history. */
function bringsExternalContext(record: RolloutRecord): boolean {
  const loaded = loadRecord(record, "item_completed", "response_item");
  if (loaded?.kind === "item_completed") return ["mcpToolCall", "webSearch"].includes(loaded.value.item.type);
  const item = loaded?.value;
  if (item?.type === "function_call") return /^(mcp__|web$)/.test(item.namespace ?? item.name);
  return item?.type === "web_search_call";
}

/** No output of a tool is included, since that is where planted instructions and most secrets come from. */
function textOf(item: ThreadItem): string | undefined {
  if (item.type === "agentMessage") return `Agent: ${item.text}`;
  if (item.type === "commandExecution") return `Command (exit ${item.exitCode}): ${item.argv.at(-1)}`;
  if (item.type === "fileChange") return `Changed: ${item.changes.map(({ path }) => path).join(", ")}`;
  return item.type === "userMessage" ? messageLine(item.content) : undefined;
}

/** The thread as the model gets it, or undefined if it must stay out of memories. */
export async function excerptOf(
  codexHome: string,
  { path }: ThreadSummary,
  settings: Settings,
  codex: CodexState,
  secrets: Secrets,
): Promise<string | undefined> {
  const file = rolloutFileAt(path, false);
  const records: RolloutRecord[] = [];
  for (const record of file ? recordsFromStart(codexHome, file) : []) {
    if (records.push(record) % SLICE === 0) await pause();
  }
  if (!mayBeSent(records, settings.model_provider, codex)) return undefined;
  if (settings.memories.disable_on_external_context && records.some(bringsExternalContext)) return undefined;
  const items = transcriptOf(liveRecordsOf(records).records).flatMap((turn) => turn.items);
  const texts: string[] = [];
  for (const text of items.flatMap((item) => textOf(item) ?? [])) {
    // Redacting comes before cutting, or half a secret could stay.
    if (texts.push(truncateMiddle(redact(text, secrets), ITEM_TOKENS)) % SLICE === 0) await pause();
  }
  return texts.join("\n\n");
}

export async function writeThreadSummary(
  { threadSummaries: folder }: MemoryPaths,
  thread: ThreadSummary,
  excerpt: string,
  model: MemoryModel,
  secrets: Secrets,
): Promise<void> {
  const reply = await model.ask({ instructions, fields, reply: Reply, text: truncateMiddle(excerpt, model.room) });
  // While the model was answering, the thread may have been deleted, or been told to stay out of memories.
  const changedAt = statSync(thread.path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
  if (!reply.thread_summary || changedAt / 1000 >= thread.updatedAt + 1) return;
  const head = `thread_id: ${thread.id}\nupdated_at: ${new Date(thread.updatedAt * 1000).toISOString()}\ncwd: ${thread.cwd}`;
  const summary = truncateMiddle(redact(reply.thread_summary, secrets), SUMMARY_TOKENS);
  writeAtomically(join(folder, "instructions.md"), extensionNote);
  writeAtomically(join(folder, `${thread.id}.md`), `${head}\n\n${summary}\n`);
}
