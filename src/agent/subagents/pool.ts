// A thread's sub-agents during one of its turns. They run only within that turn, so all that they change lies between
// its snapshots, and one rewind takes it back. What they are between turns is in the thread's log.
import { messageOf, UserError } from "../../host/errors.ts";
import { addUsage, NO_USAGE } from "../../model/usage.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import type { SubAgentItem } from "../../protocol/items.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { type SubAgent, subAgentRecord, subAgentsOf } from "../../rollout/subagents.ts";
import { type Team, teamVersion } from "../../tools/agents/contracts.ts";
import type { ThreadSettings } from "../thread/settings.ts";
import type { ParentTurn } from "../turn/parts.ts";
import type { Ending } from "../turn/turn.ts";
import { type Assignee, addDelegatedUsage, Delegation } from "./delegation.ts";
import { endNotice } from "./mail.ts";
import { reopenLog, settingsFor } from "./profile.ts";

const MOST_RUNNING = 3;
const MOST_OPEN = 6;

function statusAfter({ status, error }: Ending, answer: string): SubAgent["status"] {
  if (error) return { errored: error.message };
  return status === "completed" ? { completed: answer } : "interrupted";
}

export class SubAgentPool {
  readonly agents: SubAgent[];
  readonly hasMail: boolean;
  private readonly working = new Map<SubAgent, { delegation: Delegation; released: Promise<void> }>();
  private readonly jobs: Promise<void>[] = [];
  private spent = NO_USAGE;

  constructor(
    readonly root: ParentTurn,
    /** The logs of the sub-agents of a thread that is not stored, which outlast the turn. */
    private readonly unstored: Map<string, ThreadLog>,
    private readonly handleOf: (parent: ParentTurn, agent: SubAgent) => Team,
  ) {
    this.hasMail = teamVersion(root.settings.config, root.settings.model) === "v2";
    this.agents = subAgentsOf(root.log.meta.id, root.log.records);
    // Only a crash can leave a sub-agent recorded as running.
    for (const agent of this.agents) if (agent.status === "running") agent.status = "interrupted";
    const over = new Promise((resolve) => root.turn.signal.addEventListener("abort", resolve));
    root.turn.delegated.push(
      over.then(() => Promise.allSettled(this.jobs)).then(() => addDelegatedUsage(root, this.spent)),
    );
  }

  /** With mail the limit is on the agents that run, and otherwise on those that are open. */
  checkRoom(): void {
    const { max_concurrent_threads_per_session: newer, max_threads: older } = this.root.settings.config.settings.agents;
    const most = newer ?? older ?? (this.hasMail ? MOST_RUNNING : MOST_OPEN);
    const counted = this.agents.filter(({ status }) => (this.hasMail ? status === "running" : status !== "shutdown"));
    if (counted.length < most) return;
    throw new UserError(
      `The limit of ${most} sub-agents is reached. ${this.hasMail ? "Wait for" : "Close"} one first.`,
    );
  }

  start(agent: SubAgent, log: ThreadLog, settings: ThreadSettings, task: HistoryItem): void {
    if (!log.path) this.unstored.set(log.meta.id, log);
    const assignee: Assignee = {
      name: agent.path,
      role: agent.role ?? "default",
      log,
      settings,
      teamOf: async (parent) => this.handleOf(parent, agent),
      onEvent: (event) => this.relay(event),
    };
    this.save(agent, "running");
    const delegation = new Delegation(this.root, assignee, task);
    const released = Promise.withResolvers<void>();
    this.working.set(agent, { delegation, released: released.promise });
    const job = this.finish(agent, delegation, log, released.resolve);
    this.jobs.push(job.catch((error) => this.root.turn.warn(messageOf(error))));
  }

  /** `agent` is undefined for the root. A task sets an idle agent working. */
  async deliver(agent: SubAgent | undefined, item: HistoryItem, isTask = false): Promise<void> {
    if (!agent) return void this.root.inbox.add(item);
    for (let work = this.working.get(agent); work; work = this.working.get(agent)) {
      if (work.delegation.isListening) return void work.delegation.inbox.add(item);
      await work.released;
    }
    if (isTask) return this.wake(agent, item);
    const log = reopenLog(this.root, agent, this.unstored.get(agent.thread_id));
    using _ = { [Symbol.dispose]: () => log.close() };
    log.remember(item);
    agent.length = log.records.length;
    this.save(agent, agent.status);
  }

  /** This does not wait, or two agents that stop each other would wait for ever. */
  interrupt(agent: SubAgent): void {
    if (agent.status !== "running") return;
    this.working.get(agent)?.delegation.stop();
    this.save(agent, "interrupted");
    this.show(agent, "interrupted");
  }

  save(agent: SubAgent, status: SubAgent["status"]): void {
    agent.status = status;
    this.root.log.append(subAgentRecord(agent));
  }

  show({ thread_id: agentThreadId, path: agentPath }: SubAgent, kind: SubAgentItem["kind"]): void {
    const item: SubAgentItem = { type: "subAgentActivity", id: Bun.randomUUIDv7(), kind, agentThreadId, agentPath };
    this.root.turn.report({ type: "item/completed", item });
  }

  private wake(agent: SubAgent, task: HistoryItem): void {
    this.root.turn.signal.throwIfAborted();
    if (this.hasMail) this.checkRoom();
    const settings = settingsFor(this.root.host, this.root.settings, agent, this.hasMail);
    this.start(agent, reopenLog(this.root, agent, this.unstored.get(agent.thread_id)), settings, task);
  }

  /** Patches are the root turn's own, so the person sees them there. */
  private relay(event: Parameters<Assignee["onEvent"]>[0]): void {
    this.root.turn.emit(event);
    if ("item" in event && event.item.type === "fileChange") this.root.turn.report(event);
  }

  private async finish(agent: SubAgent, delegation: Delegation, log: ThreadLog, release: () => void): Promise<void> {
    const ending = await delegation.done.catch(
      (error): Ending => ({ status: "failed", error: { message: messageOf(error) } }),
    );
    this.working.delete(agent);
    release();
    this.spent = addUsage(this.spent, delegation.spent);
    agent.length = log.records.length;
    if (agent.status !== "running") return this.save(agent, agent.status);
    this.save(agent, statusAfter(ending, delegation.answer));
    if (ending.error) this.root.turn.warn(`${agent.path} failed: ${ending.error.message}`);
    this.show(agent, ending.status === "completed" ? "completed" : "interrupted");
    const notice = endNotice(agent, this.hasMail);
    const parent = this.agents.find(({ thread_id }) => thread_id === agent.parent_id);
    if (notice) await this.deliver(parent, notice);
  }
}
