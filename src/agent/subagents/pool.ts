// A thread's sub-agents during one of its turns. They run only within that turn, so all that they change lies between
// its two snapshots, and one rewind takes it back. What they are between turns is in the thread's log.
import { messageOf, UserError } from "../../host/errors.ts";
import { addUsage, NO_USAGE } from "../../model/usage.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import type { SubAgentItem } from "../../protocol/items.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { type SubAgent, subAgentRecord, subAgentsOf } from "../../rollout/subagents.ts";
import { type Team, teamVersion } from "../../tools/agents/contracts.ts";
import type { Setup } from "../thread/settings.ts";
import type { Ending } from "../turn/loop.ts";
import type { Turn } from "../turn/turn.ts";
import { type Brief, charge, Delegation } from "./delegation.ts";
import { endNotice } from "./mail.ts";
import { reopenLog, setupFor } from "./profile.ts";

const MOST_RUNNING = 3;
const MOST_OPEN = 6;

function statusAfter({ status, error }: Ending, answer: string): SubAgent["status"] {
  if (error) return { errored: error.message };
  return status === "completed" ? { completed: answer } : "interrupted";
}

export class Crew {
  readonly agents: SubAgent[];
  readonly hasMail: boolean;
  private readonly working = new Map<SubAgent, { delegation: Delegation; released: Promise<void> }>();
  private readonly jobs: Promise<void>[] = [];
  private spent = NO_USAGE;

  constructor(
    readonly root: Turn,
    private readonly seatOf: (turn: Turn, agent: SubAgent) => Team,
  ) {
    this.hasMail = teamVersion(root.setup.config, root.setup.model) === "v2";
    this.agents = subAgentsOf(root.bench.log.meta.id, root.bench.log.records);
    // Only a crash leaves one so.
    for (const agent of this.agents) if (agent.status === "running") agent.status = "interrupted";
    const over = new Promise((resolve) => root.signal.addEventListener("abort", resolve));
    root.delegated.push(over.then(() => Promise.allSettled(this.jobs)).then(() => charge(root, this.spent)));
  }

  /** With mail the limit is on the agents that run, and otherwise on those that are open. */
  checkRoom(): void {
    const { max_concurrent_threads_per_session: newer, max_threads: older } = this.root.setup.config.settings.agents;
    const most = newer ?? older ?? (this.hasMail ? MOST_RUNNING : MOST_OPEN);
    const counted = this.agents.filter(({ status }) => (this.hasMail ? status === "running" : status !== "shutdown"));
    if (counted.length < most) return;
    throw new UserError(
      `The limit of ${most} sub-agents is reached. ${this.hasMail ? "Wait for" : "Close"} one first.`,
    );
  }

  start(agent: SubAgent, log: ThreadLog, setup: Setup, task: HistoryItem): void {
    const overseer = { teamOf: async (turn: Turn) => this.seatOf(turn, agent) };
    const brief: Brief = {
      name: agent.path,
      role: agent.role ?? "default",
      log,
      setup,
      overseer,
      onEvent: (event) => this.relay(event),
    };
    this.save(agent, "running");
    const delegation = new Delegation(this.root, brief, task);
    const released = Promise.withResolvers<void>();
    this.working.set(agent, { delegation, released: released.promise });
    const job = this.seeOut(agent, delegation, log, released.resolve);
    this.jobs.push(job.catch((error) => this.root.report({ type: "warning", message: messageOf(error) })));
  }

  /** `agent` is undefined for the root. A task sets an idle agent working. */
  async deliver(agent: SubAgent | undefined, item: HistoryItem, isTask = false): Promise<void> {
    if (!agent) return void this.root.bench.inbox.add(item);
    for (let work = this.working.get(agent); work; work = this.working.get(agent)) {
      if (work.delegation.isListening) return void work.delegation.inbox.add(item);
      await work.released;
    }
    if (isTask) return this.wake(agent, item);
    const log = reopenLog(this.root, agent);
    using _ = { [Symbol.dispose]: () => log.close() };
    log.remember(item);
    agent.length = log.records.length;
    this.save(agent, agent.status);
  }

  /** It does not wait, or two agents that stop each other would wait for ever. */
  interrupt(agent: SubAgent): void {
    if (agent.status !== "running") return;
    this.working.get(agent)?.delegation.stop();
    this.save(agent, "interrupted");
    this.show(agent, "interrupted");
  }

  save(agent: SubAgent, status: SubAgent["status"]): void {
    agent.status = status;
    this.root.bench.log.append(subAgentRecord(agent));
  }

  show({ thread_id: agentThreadId, path: agentPath }: SubAgent, kind: SubAgentItem["kind"]): void {
    const item: SubAgentItem = { type: "subAgentActivity", id: Bun.randomUUIDv7(), kind, agentThreadId, agentPath };
    this.root.report({ type: "item/completed", item });
  }

  private wake(agent: SubAgent, task: HistoryItem): void {
    this.root.signal.throwIfAborted();
    if (this.hasMail) this.checkRoom();
    const setup = setupFor(this.root, agent, this.hasMail);
    this.start(agent, reopenLog(this.root, agent), setup, task);
  }

  /** Patches are the root turn's own, so the person sees them there. */
  private relay(event: Parameters<Brief["onEvent"]>[0]): void {
    this.root.bench.frontEnd.onEvent(event);
    if ("item" in event && event.item.type === "fileChange") this.root.report(event);
  }

  private async seeOut(agent: SubAgent, delegation: Delegation, log: ThreadLog, release: () => void): Promise<void> {
    const ending = await delegation.done.catch(
      (error): Ending => ({ status: "failed", error: { message: messageOf(error) } }),
    );
    this.working.delete(agent);
    release();
    this.spent = addUsage(this.spent, delegation.spent);
    agent.length = log.records.length;
    if (agent.status !== "running") return this.save(agent, agent.status);
    this.save(agent, statusAfter(ending, delegation.answer));
    if (ending.error) this.root.report({ type: "warning", message: `${agent.path} failed: ${ending.error.message}` });
    this.show(agent, ending.status === "completed" ? "completed" : "interrupted");
    const notice = endNotice(agent, this.hasMail);
    const parent = this.agents.find(({ thread_id }) => thread_id === agent.parent_id);
    if (notice) await this.deliver(parent, notice);
  }
}
