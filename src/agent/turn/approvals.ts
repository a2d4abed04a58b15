// Puts a turn's questions to the person, or to those who may answer in their place, and acts on the answers.
import type { FrontEnd } from "../../protocol/agent.ts";
import type { Answer, Approval, Question, UserAnswers, UserQuestion } from "../../protocol/questions.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import type { CallContext } from "../../tools/tool.ts";
import type { Consents } from "../thread/consents.ts";
import type { ThreadSettings } from "../thread/settings.ts";
import { Declined, DeclinedByUser } from "./declined.ts";
import type { Turn } from "./turn.ts";

/** Resolves to true if a hook grants the approval, and rejects if one refuses it. */
export type AskHooks = (approval: Approval) => Promise<boolean>;

type Unplaced<Each> = Each extends unknown ? Omit<Each, "threadId" | "turnId"> : never;

export class Approvals {
  constructor(
    private readonly turn: Turn,
    private readonly settings: ThreadSettings,
    private readonly consents: Consents,
    private readonly frontEnd: Pick<FrontEnd, "ask" | "requestUserInput">,
    private readonly log: ThreadLog,
  ) {}

  /** Resolves if the action is approved, and otherwise rejects with `Declined`. */
  async approve(approval: Approval, signal: AbortSignal, askHooks: AskHooks): Promise<void> {
    const { consents, settings } = this;
    if (consents.covers(approval, settings) || (await askHooks(approval))) return;
    if (signal.aborted) throw new Declined("The turn has ended, so the user was not asked.");
    const answer = await this.decide(approval, signal, this.log);
    if (answer.decision === "cancel") this.turn.stop();
    if (answer.decision === "decline" || signal.aborted) {
      throw new DeclinedByUser(
        "The user did not approve this.",
        answer.decision === "decline" ? answer.reason : undefined,
      );
    }
    if (answer.decision === "acceptForSession") consents.approveForSession(approval, settings);
    if (answer.decision === "acceptPrefix") await consents.approveForGood(approval, settings);
  }

  /**
   * A reviewing model answers in the person's place, if they have asked for that and it is able to.
   * `asker` is the log of the turn itself, or of a sub-agent that asks through it.
   */
  decide(approval: Approval, signal: AbortSignal, asker: ThreadLog): Promise<Answer> {
    const { turn, settings, log } = this;
    const { approvalsReviewer, approvalPolicy } = settings.config;
    if (approvalsReviewer !== "auto_review" || approvalPolicy === "untrusted") return this.askPerson(approval, signal);
    const reviewed = import("./auto-review.ts").then(({ AutoReviewer }) =>
      new AutoReviewer(turn, settings, log).approves(approval, signal, asker),
    );
    return turn.questions.track(
      reviewed.then((isApproved) => (isApproved ? { decision: "accept" } : this.askPerson(approval, signal))),
    );
  }

  askPerson(question: Unplaced<Question>, signal: AbortSignal): Promise<Answer> {
    const { threadId, id: turnId, questions } = this.turn;
    return questions.track(this.frontEnd.ask({ ...question, threadId, turnId }, signal));
  }

  async askUser(questions: UserQuestion[], { itemId, signal }: CallContext): Promise<UserAnswers> {
    const { threadId, id: turnId } = this.turn;
    const answers = await this.frontEnd.requestUserInput?.({ threadId, turnId, itemId, questions }, signal);
    signal.throwIfAborted();
    return answers ?? {};
  }
}
