// Projects, sections and attachments. Their edits are the agent's own requests, so only the lists need an entry here.

import * as v from "valibot";
import { flag, OfThread, text, texts } from "../../protocol/fields.ts";
import {
  Attachment,
  AttachmentKey,
  MetadataChange,
  Project,
  Section,
  type ThreadMetadata,
} from "../../protocol/organizing.ts";
import type { ThreadQuery } from "../../protocol/threads.ts";
import { type Methods, method } from "../method.ts";
import { Direction, maybeText, Paging, pageOf, sliceOf, Thread, threadFrom } from "../shapes.ts";
import { readThread } from "./lookup.ts";

/** A null id asks for the threads that are in no project, or in no section. */
export const MetadataFilter = v.object({
  projectId: maybeText,
  sectionId: maybeText,
  includedThreadIds: v.nullish(texts),
  excludedThreadIds: v.nullish(texts),
});

/** The filter as the ids that a listing takes. */
export function idsFor(
  filter: v.InferOutput<typeof MetadataFilter>,
  metadata: Record<string, ThreadMetadata>,
): Pick<ThreadQuery, "includedIds" | "excludedIds"> {
  const { projectId, sectionId, includedThreadIds, excludedThreadIds } = filter;
  const matches = (wanted: string | null | undefined, actual: string | null = null) =>
    wanted === undefined || wanted === actual;
  const passes = (id: string) =>
    matches(projectId, metadata[id]?.projectId) && matches(sectionId, metadata[id]?.section?.id);
  const known = Object.keys(metadata);
  return {
    includedIds: (includedThreadIds ?? (projectId || sectionId ? known : undefined))?.filter(passes),
    excludedIds: [...(excludedThreadIds ?? []), ...known.filter((id) => !passes(id))],
  };
}

export const ORGANIZING_METHODS: Methods = {
  "thread/metadata/update": method({
    params: v.object({ ...OfThread, ...MetadataChange.entries }),
    result: v.object({ thread: Thread }),
    async run(params, { hub }) {
      await hub.agent.request("thread/metadata/update", params);
      return { thread: threadFrom(hub, await readThread(hub, params.threadId, false)) };
    },
  }),
  "threadSection/list": method({
    params: v.object(Paging),
    result: pageOf(Section),
    run: async (paging, { hub }) => sliceOf(await hub.agent.request("threadSection/list", {}), paging),
  }),
  "project/list": method({
    params: v.object({
      ...Paging,
      sortKey: v.nullish(v.picklist(["position", "recencyAt"])),
      sortDirection: v.nullish(Direction),
    }),
    result: pageOf(Project),
    async run({ sortKey, sortDirection, ...paging }, { hub }) {
      const projects = await hub.agent.request("project/list", {});
      if (sortKey === "recencyAt") projects.sort((a, b) => (a.recencyAt ?? 0) - (b.recencyAt ?? 0));
      const direction = sortDirection ?? (sortKey === "recencyAt" ? "desc" : "asc");
      return sliceOf(direction === "desc" ? projects.reverse() : projects, paging);
    },
  }),
  "thread/attachment/list": method({
    params: v.object({ ...OfThread, ...Paging }),
    result: pageOf(Attachment),
    run: async ({ threadId, ...paging }, { hub }) =>
      sliceOf(await hub.agent.request("thread/attachment/list", { threadId }), paging),
  }),
  "thread/attachmentOwner/list": method({
    params: v.object({ ...AttachmentKey, ...Paging, archived: v.nullish(flag) }),
    result: pageOf(v.object({ threadId: text, archived: flag })),
    async run({ attachmentType, identityKey, archived, ...paging }, { hub }) {
      const owners = await hub.agent.request("thread/attachmentOwner/list", { attachmentType, identityKey });
      return sliceOf(
        owners.filter((owner) => owner.archived === (archived ?? owner.archived)),
        paging,
      );
    },
  }),
};
