import type { Config } from "../../config/config.ts";
import { UserError } from "../../host/errors.ts";
import type { AgentEvent } from "../../protocol/events.ts";
import type { Goal, GoalChange } from "../../protocol/threads.ts";
import { goalRecord } from "../../rollout/conversation.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import type { Goals } from "../../tools/agents/contracts.ts";

const LONGEST_OBJECTIVE = 4000;

const seconds = (milliseconds: number): number => Math.floor(milliseconds / 1000);

function check({ objective, tokenBudget }: Goal): void {
  if (!objective.trim()) throw new UserError("The goal needs an objective.");
  if (objective.length > LONGEST_OBJECTIVE) {
    throw new UserError(
      `The objective is over ${LONGEST_OBJECTIVE} characters long. Put it in a file, and name the file.`,
    );
  }
  if (tokenBudget !== null && !(tokenBudget > 0)) throw new UserError("The token budget must be more than 0.");
}

export class GoalStore implements Goals {
  /** Time counts only during a `turn`. */
  constructor(
    private readonly log: ThreadLog,
    private readonly emit: (event: AgentEvent) => void,
    private readonly config: Config,
    private readonly turn?: { startedAt: number },
  ) {}

  get(): Goal | null {
    const stored = this.log.conversation.goal;
    if (!stored) return null;
    const goal = { threadId: this.log.meta.id, ...stored.state };
    if (goal.status !== "active") return goal;
    goal.tokensUsed += this.threadTokens() - stored.threadTokens;
    if (this.turn) goal.timeUsedSeconds += seconds(Date.now()) - Math.max(goal.updatedAt, seconds(this.turn.startedAt));
    return goal;
  }

  set({ objective, status, tokenBudget }: GoalChange): Goal {
    const now = seconds(Date.now());
    const present = this.get();
    if (!present && objective == null) throw new UserError("This thread has no goal.");
    const isNew = !present || (present.status === "complete" && objective != null);
    const fresh = { objective: "", status: "active", tokenBudget: null, tokensUsed: 0, timeUsedSeconds: 0 } as const;
    const goal: Goal = isNew
      ? { threadId: this.log.meta.id, ...fresh, createdAt: now, updatedAt: now }
      : { ...present, updatedAt: now };
    goal.objective = objective ?? goal.objective;
    goal.status = status ?? goal.status;
    if (tokenBudget !== undefined) goal.tokenBudget = tokenBudget;
    // The limit is also the budget of a goal that names none.
    const mostTokens = this.config.settings.goals.max_goal_token_budget;
    if (mostTokens) goal.tokenBudget = Math.min(goal.tokenBudget ?? mostTokens, mostTokens);
    check(goal);
    if (goal.status === "active" && goal.tokenBudget && goal.tokensUsed >= goal.tokenBudget)
      goal.status = "budgetLimited";
    this.store(goal, objective != null || status != null || goal.status !== present?.status);
    return goal;
  }

  /** Returns whether there was a goal. */
  clear(): boolean {
    const hadGoal = this.get() !== null;
    if (hadGoal) this.store(null, true);
    return hadGoal;
  }

  private store(goal: Goal | null, isNews: boolean): void {
    this.log.append(goalRecord(goal, this.threadTokens()));
    if (isNews) this.emit({ type: "thread/goal/updated", threadId: this.log.meta.id, goal });
  }

  private threadTokens(): number {
    const total = this.log.conversation.usage?.total;
    return total ? total.inputTokens - total.cachedInputTokens + total.outputTokens : 0;
  }
}
