// Puts a question to the person and acts on the answer.
import type { Answer, Approval, UserAnswers, UserQuestion } from "../../protocol/agent.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { allowPrefix, loadRules } from "../../sandbox/rules/files.ts";
import { DeclinedByUser } from "../../tools/tool.ts";
import { confinementOf } from "./grants.ts";
import type { Turn } from "./turn.ts";

/** What "for this session" covers: this very command, this MCP tool, or each of these files. */
function subjectsOf(approval: Approval): string[] {
  if (approval.type === "command") return [JSON.stringify([approval.argv, approval.cwd, approval.sandboxed])];
  return approval.type === "mcpToolCall" ? [JSON.stringify([approval.server, approval.tool])] : approval.writes;
}

/**
 * A reviewing model answers in the person's place, if they have asked for that and it is able to.
 * `asker` is the log of the turn itself, or of a sub-agent that asks through it.
 */
export function decide(turn: Turn, approval: Approval, signal: AbortSignal, asker: ThreadLog): Promise<Answer> {
  return turn.questions.track(reviewOrAsk(turn, approval, signal, asker));
}

async function reviewOrAsk(turn: Turn, approval: Approval, signal: AbortSignal, asker: ThreadLog): Promise<Answer> {
  const { frontEnd, log } = turn.bench;
  const { approvalsReviewer, approvalPolicy } = turn.setup.config;
  const isReviewed = approvalsReviewer === "auto_review" && approvalPolicy !== "untrusted";
  if (isReviewed && (await (await import("./auto-review.ts")).approveForUser(turn, approval, signal, asker))) {
    return { decision: "accept" };
  }
  return frontEnd.ask({ ...approval, threadId: log.meta.id, turnId: turn.id }, signal);
}

export async function approve(turn: Turn, approval: Approval, signal: AbortSignal): Promise<void> {
  const { host, approved } = turn.bench;
  const subjects = subjectsOf(approval).map((subject) => `${confinementOf(turn.setup)} ${subject}`);
  if (subjects.every((subject) => approved.has(subject))) return;
  if (await turn.bench.hooks.permit(turn, approval)) return;

  const answer = await decide(turn, approval, signal, turn.bench.log);
  if (answer.decision === "cancel") turn.stop();
  if (answer.decision === "decline" || signal.aborted) {
    throw new DeclinedByUser(
      "The user did not approve this.",
      answer.decision === "decline" ? answer.reason : undefined,
    );
  }
  if (answer.decision === "acceptForSession") for (const subject of subjects) approved.add(subject);
  if (answer.decision === "acceptPrefix" && approval.type === "command" && approval.prefix) {
    await allowPrefix(host.codexHome, approval.prefix);
    turn.setup.guard.rules = await loadRules(turn.setup.config);
  }
  if (answer.decision === "acceptPrefix" && approval.type === "mcpToolCall" && approval.keyPath) {
    await (await import("../../config/edit.ts")).editConfig(host, [{ keyPath: approval.keyPath, value: "approve" }]);
    for (const subject of subjects) approved.add(subject);
  }
}

export async function askUser(
  turn: Turn,
  itemId: string,
  questions: UserQuestion[],
  signal: AbortSignal,
): Promise<UserAnswers> {
  const { frontEnd, log } = turn.bench;
  const answers = await frontEnd.requestUserInput?.(
    { threadId: log.meta.id, turnId: turn.id, itemId, questions },
    signal,
  );
  signal.throwIfAborted();
  return answers ?? {};
}
