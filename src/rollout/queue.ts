// Messages that wait for a thread, a file each, so that any process can add one without a lock.
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import { listFolder, parseJson, readText, writeAtomically } from "../host/files.ts";
import type { UserInput } from "../protocol/items.ts";

const QueuedSchema = v.object({
  version: v.literal(1),
  input: v.array(
    v.variant("type", [
      v.object({ type: v.literal("text"), text: v.string() }),
      v.object({ type: v.literal("image"), url: v.string() }),
    ]),
  ),
});

const folderOf = (codexHome: string, threadId: string): string => join(codexHome, "queue", threadId);

/** Returns the message's id. Ids rise with time, which keeps the order. */
export function storeQueued(codexHome: string, threadId: string, input: UserInput[]): string {
  const id = Bun.randomUUIDv7();
  writeAtomically(join(folderOf(codexHome, threadId), `${id}.json`), `${JSON.stringify({ version: 1, input })}\n`);
  return id;
}

/** The files of the thread's queued messages, oldest first. */
export function queuedFiles(codexHome: string, threadId: string): string[] {
  const folder = folderOf(codexHome, threadId);
  return listFolder(folder).flatMap((name) => (name.endsWith(".json") ? join(folder, name) : []));
}

export function readQueued(path: string): UserInput[] {
  const { success, output, issues } = v.safeParse(QueuedSchema, parseJson(readText(path), path));
  if (success) return output.input;
  const [issue] = issues;
  throw new UserError(`It is damaged, or a newer codEx wrote it: ${v.getDotPath(issue) ?? "file"}: ${issue.message}`);
}

export function deleteQueue(codexHome: string, threadId: string): void {
  rmSync(folderOf(codexHome, threadId), { recursive: true, force: true });
}
