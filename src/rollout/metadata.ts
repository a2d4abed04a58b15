// What clients have stored about threads, in `thread_metadata/`: one file of projects and sections, and a file of
// attachments for each thread that has any.
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { listFolder } from "../host/files.ts";
import { Attachment, GitInfo, Project, Section } from "../protocol/organizing.ts";
import { JsonStore } from "./json-store.ts";

/** Codex has this section in every home, under this id. */
export const PINNED_ID = "01984de2-8f74-7c91-a3b2-5c5e937cf318";
const ATTACHMENTS = ".attachments.json";

const text = v.string();
const Members = v.array(v.object({ threadId: text, enteredAt: v.number() }));

export type Index = v.InferOutput<typeof Index>;
const Index = v.object({
  version: v.literal(1),
  projects: v.optional(
    v.array(v.object({ ...v.omit(Project, ["recencyAt"]).entries, idempotencyKey: text })),
    () => [],
  ),
  sections: v.optional(v.array(v.object({ ...Section.entries, members: Members })), () => [
    { id: PINNED_ID, name: "Pinned", appearance: null, members: [] },
  ]),
  threads: v.optional(v.record(text, v.partial(v.object({ gitInfo: GitInfo, projectId: text }))), () => ({})),
});

const Attachments = v.object({ version: v.literal(1), attachments: v.optional(v.array(Attachment), () => []) });

export const metadataFolder = (codexHome: string): string => join(codexHome, "thread_metadata");

export const indexStore = (codexHome: string) => new JsonStore(join(metadataFolder(codexHome), "index.json"), Index);

export const attachmentStore = (codexHome: string, threadId: string) =>
  new JsonStore(join(metadataFolder(codexHome), threadId + ATTACHMENTS), Attachments);

export function threadsWithAttachments(codexHome: string): string[] {
  const names = listFolder(metadataFolder(codexHome)).filter((name) => name.endsWith(ATTACHMENTS));
  return names.map((name) => name.slice(0, -ATTACHMENTS.length));
}

export function leaveSections({ sections }: Index, threadId: string): void {
  for (const section of sections) section.members = section.members.filter((member) => member.threadId !== threadId);
}

export async function forgetMetadata(codexHome: string, threadId: string): Promise<void> {
  rmSync(attachmentStore(codexHome, threadId).path, { force: true });
  await indexStore(codexHome).editIfPresent((index) => {
    delete index.threads[threadId];
    leaveSections(index, threadId);
  });
}
