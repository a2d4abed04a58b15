// Messages that wait for a thread, a file each, so that any process can add one without a lock.

import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import { listFolder, parseJson, readText, writeAtomically } from "../host/files.ts";
import type { UserInput } from "../protocol/items.ts";
import type { QueuedMessage } from "../protocol/threads.ts";

const QueuedSchema = v.object({
  version: v.literal(1),
  clientUserMessageId: v.optional(v.string()),
  input: v.array(
    v.variant("type", [
      v.object({ type: v.literal("text"), text: v.string() }),
      v.object({ type: v.literal("image"), url: v.string() }),
    ]),
  ),
});

const ORDER = "order";
const OrderSchema = v.pipe(v.string(), v.parseJson(), v.object({ version: v.literal(1), ids: v.array(v.string()) }));

const folderOf = (codexHome: string, threadId: string): string => join(codexHome, "queue", threadId);

export const idOfQueued = (path: string): string => basename(path, ".json");

/** Returns the message's id. New ids rise with time, which keeps the order. */
export function storeQueued(
  codexHome: string,
  threadId: string,
  message: { input: UserInput[]; clientUserMessageId?: string },
  id: string = Bun.randomUUIDv7(),
): string {
  writeAtomically(join(folderOf(codexHome, threadId), `${id}.json`), `${JSON.stringify({ version: 1, ...message })}\n`);
  return id;
}

/** The files of the thread's queued messages: in the order that was last stored, and then oldest first. */
export function queuedFiles(codexHome: string, threadId: string): string[] {
  const folder = folderOf(codexHome, threadId);
  const names = listFolder(folder);
  const order = v.safeParse(OrderSchema, names.includes(ORDER) && readText(join(folder, ORDER)));
  const waiting = new Set(names.filter((name) => name.endsWith(".json")));
  const ordered = (order.success ? order.output.ids : [])
    .map((id) => `${id}.json`)
    .filter((name) => waiting.delete(name));
  return [...ordered, ...waiting].map((name) => join(folder, name));
}

export function storeQueueOrder(codexHome: string, threadId: string, ids: string[]): void {
  writeAtomically(join(folderOf(codexHome, threadId), ORDER), `${JSON.stringify({ version: 1, ids })}\n`);
}

export function readQueued(path: string): QueuedMessage {
  const { success, output, issues } = v.safeParse(QueuedSchema, parseJson(readText(path), path));
  const id = idOfQueued(path);
  if (success) return { id, input: output.input, clientUserMessageId: output.clientUserMessageId ?? id };
  const [issue] = issues;
  throw new UserError(`It is damaged, or a newer codEx wrote it: ${v.getDotPath(issue) ?? "file"}: ${issue.message}`);
}

export function deleteQueue(codexHome: string, threadId: string): void {
  rmSync(folderOf(codexHome, threadId), { recursive: true, force: true });
}
