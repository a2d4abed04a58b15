// A code review. The reviewer starts with no knowledge of the conversation, and only its verdict joins the thread.
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { newMessage, textPart } from "../../model/history.ts";
import type { TurnEvent } from "../../protocol/agent.ts";
import type { ReviewTarget } from "../../protocol/workspace.ts";
import { ThreadLog } from "../../rollout/log.ts";
import rubric from "../prompts/review.md" with { type: "text" };
import { type Brief, charge, Delegation, derivedSetup } from "../subagents/delegation.ts";
import { readSubmission, type Submission } from "../thread/input.ts";
import type { Setup } from "../thread/settings.ts";
import type { Thread } from "../thread/thread.ts";
import { takePrompt } from "../turn/intake.ts";
import type { Turn } from "../turn/turn.ts";
import { requestFor } from "./targets.ts";
import { renderVerdict } from "./verdict.ts";

function reviewerSetup({ setup: owner, bench }: Turn): Setup {
  const alone = { multi_agent: false, multi_agent_v2: false };
  const setup = derivedSetup(owner, { model: owner.config.settings.review_model }, alone);
  setup.config.webSearch = "disabled";
  return {
    ...setup,
    mode: "default",
    instructions: rubric,
    subagent: { kind: "review", parentThreadId: bench.log.meta.id },
  };
}

/** The person watches the reviewer work. Its messages are JSON, and not for them. */
function isShown(event: TurnEvent): boolean {
  if (event.type === "item/delta") return event.of !== "message";
  return "item" in event ? event.item.type !== "agentMessage" : ["retrying", "item/abandoned"].includes(event.type);
}

async function review(turn: Turn, request: Submission, task: string): Promise<void> {
  const { host, log, overseer } = turn.bench;
  turn.snapshots.open(request.text);
  await takePrompt(turn, request);
  await turn.bench.mcp.ready(turn);
  const brief: Brief = {
    name: "The reviewer",
    role: "review",
    log: ThreadLog.create(host.codexHome, { cwd: turn.setup.config.cwd }, true),
    setup: reviewerSetup(turn),
    overseer,
    onEvent: (event) => isShown(event) && turn.report(event),
  };
  const reviewer = new Delegation(turn, brief, newMessage("user", [textPart(task)]));
  const { error } = await reviewer.done;
  charge(turn, reviewer.spent);
  turn.signal.throwIfAborted();
  if (error) throw new UserError(error.message);
  if (!reviewer.answer.trim()) throw new UserError("The reviewer ended without a verdict. Try again.");
  const text = renderVerdict(reviewer.answer);
  log.remember(newMessage("assistant", [{ type: "output_text", text }]));
  turn.report({ type: "item/completed", item: { type: "agentMessage", id: Bun.randomUUIDv7(), text } });
}

export async function startReview(host: Host, thread: Thread, target: ReviewTarget): Promise<string> {
  const { title, task } = await requestFor(host, thread, target);
  const request = await readSubmission([{ type: "text", text: title }], thread.setup.config.cwd);
  return thread.run((turn) => review(turn, request, task));
}
