// A code review. The reviewer starts with no knowledge of the conversation, and only its verdict joins the thread.
import { UserError } from "../../host/errors.ts";
import { newMessage } from "../../model/history.ts";
import type { TurnEvent } from "../../protocol/events.ts";
import type { ReviewTarget } from "../../protocol/workspace.ts";
import { ThreadLog } from "../../rollout/log.ts";
import rubric from "../prompts/review.md" with { type: "text" };
import { type Assignee, addDelegatedUsage, Delegation, deriveSettings } from "../subagents/delegation.ts";
import { readSubmission, type Submission } from "../thread/input.ts";
import type { ThreadSettings } from "../thread/settings.ts";
import type { Thread } from "../thread/thread.ts";
import type { TurnLoop } from "../turn/loop.ts";
import { requestFor } from "./targets.ts";
import { renderVerdict } from "./verdict.ts";

function reviewerSettings(parent: ThreadSettings, parentThreadId: string): ThreadSettings {
  const features = { multi_agent: false, multi_agent_v2: false, image_generation: false };
  const settings = deriveSettings(
    parent,
    { model: parent.config.settings.review_model },
    { features, webSearch: "disabled" },
  );
  return { ...settings, mode: "default", instructions: rubric, subagent: { kind: "review", parentThreadId } };
}

/** The person watches the reviewer work. Its messages are JSON, and not for them. */
function isShown(event: TurnEvent): boolean {
  if (event.type === "item/delta") return event.of !== "message";
  return "item" in event ? event.item.type !== "agentMessage" : ["retrying", "item/abandoned"].includes(event.type);
}

async function review(loop: TurnLoop, request: Submission, task: string): Promise<void> {
  await loop.begin(request);
  const parent = loop.assemble().asParent;
  const { turn, host, log, settings } = parent;
  await parent.mcp.ready(turn, settings);
  const assignee: Assignee = {
    name: "The reviewer",
    role: "review",
    log: ThreadLog.create(host.codexHome, { cwd: settings.config.cwd }, true),
    settings: reviewerSettings(settings, turn.threadId),
    teamOf: () => Promise.reject(new UserError("A reviewer has no sub-agents.")),
    onEvent: (event) => isShown(event) && turn.report(event),
  };
  const reviewer = new Delegation(parent, assignee, newMessage("user", task));
  const { error } = await reviewer.done;
  addDelegatedUsage(parent, reviewer.spent);
  turn.signal.throwIfAborted();
  if (error) throw new UserError(error.message);
  if (!reviewer.answer.trim()) throw new UserError("The reviewer ended without a verdict. Try again.");
  // Scripts and editors get absolute paths, as from Codex.
  const text = renderVerdict(reviewer.answer, parent.frontEnd.source === "cli" ? settings.config : undefined);
  log.remember(newMessage("assistant", text));
  turn.report({ type: "item/completed", item: { type: "agentMessage", id: Bun.randomUUIDv7(), text } });
}

export async function startReview(thread: Thread, target: ReviewTarget): Promise<{ turnId: string }> {
  const { title, task } = await requestFor(await thread.git(), target);
  const request = await readSubmission([{ type: "text", text: title }], thread.settings.config.cwd);
  return { turnId: await thread.run((loop) => review(loop, request, task)) };
}
