// What the agent tells a front end without being asked.

import * as v from "valibot";
import { RateLimits } from "./account.ts";
import { HookRun } from "./extensions.ts";
import { flag, kind, number, OfThread, OfTurn, text } from "./fields.ts";
import { ItemTimes, PlanStep, ThreadItem, ThreadUsage, Turn, TurnFailure, UserInput } from "./items.ts";
import { AttachmentKey } from "./organizing.ts";
import { Goal, ThreadInfo } from "./threads.ts";

export type TurnEvent = v.InferOutput<typeof TurnEvent>;
const TurnEvent = v.variant("type", [
  kind("turn/started", {}),
  kind("turn/completed", {
    status: v.picklist(["completed", "interrupted", "failed"]),
    error: Turn.entries.error,
    changed: Turn.entries.changed,
    unsentSteers: v.optional(v.array(v.array(UserInput))),
  }),
  kind("turn/plan/updated", { explanation: v.nullable(text), plan: v.array(PlanStep) }),
  // The turn's net diff so far, in Git's format, with each file once. Without snapshots it covers only patches.
  kind("turn/diff/updated", { diff: text }),
  v.object({ type: v.picklist(["item/started", "item/completed"]), item: ThreadItem, ...ItemTimes.entries }),
  kind("item/delta", { itemId: text, of: v.picklist(["message", "summary", "reasoning", "output"]), delta: text }),
  // The stream broke off inside this item, which will never complete.
  kind("item/abandoned", { itemId: text }),
  v.object({ type: v.picklist(["hook/started", "hook/completed"]), run: HookRun }),
  kind("approval/reviewed", { itemId: text, approved: flag, rationale: text }),
  kind("usage/updated", { usage: ThreadUsage }),
  kind("retrying", TurnFailure.entries),
  kind("warning", { message: text }),
]);

/** Codex has these notifications in the same shapes, so the server sends them on to every client. */
export const EVENTS_AS_IN_CODEX = [
  kind("thread/queue/changed", OfThread),
  kind("thread/section/changed", { ...OfThread, sectionId: v.nullable(text) }),
  kind("thread/project/updated", { ...OfThread, projectId: v.nullable(text) }),
  kind("thread/attachment/updated", {
    ...OfThread,
    ...AttachmentKey,
    attachmentId: text,
    operation: v.picklist(["created", "deleted"]),
  }),
  kind("project/changed", { projectId: text, changeType: v.picklist(["created", "updated", "deleted"]) }),
] as const;

/** The turns of sub-agents are reported too, under their own threads. */
export type AgentEvent = v.InferOutput<typeof AgentEvent>;
export const AgentEvent = v.union([
  v.intersect([TurnEvent, v.object(OfTurn)]),
  kind("thread/name/updated", { ...OfThread, name: text }),
  // `isChanged` is false when the files were only read again.
  kind("thread/settings/updated", { ...OfThread, info: ThreadInfo, isChanged: flag }),
  kind("thread/goal/updated", { ...OfThread, goal: v.nullable(Goal) }),
  ...EVENTS_AS_IN_CODEX,
  kind("account/rateLimits/updated", { rateLimits: RateLimits }),
  // The counts are of files. Only a snapshot or a restore that takes a while reports them.
  kind("snapshot/progress", { done: number, total: number }),
]);
