// One agent's dealings with the rest of its team. All that a model asks for is checked here.
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../host/errors.ts";
import { newMessage, textPart } from "../../model/history.ts";
import { reasoningEffort } from "../../model/wires/request-parts.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import type { SubAgent } from "../../rollout/subagents.ts";
import type { Assignment, Team } from "../../tools/agents/contracts.ts";
import { isMessage } from "../thread/inbox.ts";
import type { Turn } from "../turn/turn.ts";
import { mail, ROOT } from "./mail.ts";
import { Crew } from "./pool.ts";
import { createLog, inheritance, modeOf, narrowest, type Profile, roleNamed, setupFor } from "./profile.ts";

const WAIT_MS = { least: 10_000, usual: 30_000, most: 3_600_000 };
const POLL_MS = 25;

const crews = new WeakMap<Turn, Crew>();

export function rootSeat(root: Turn): Team {
  root.signal.throwIfAborted();
  const crew: Crew = crews.getOrInsertComputed(
    root,
    () => new Crew(root, (turn, agent) => new Seat(crew, turn, agent)),
  );
  return new Seat(crew, root);
}

class Seat implements Team {
  private readonly path: string;

  constructor(
    private readonly crew: Crew,
    private readonly turn: Turn,
    private readonly self?: SubAgent,
  ) {
    this.path = self?.path ?? ROOT;
  }

  async spawn(assignment: Assignment): Promise<SubAgent> {
    const { crew, turn } = this;
    turn.signal.throwIfAborted();
    crew.checkRoom();
    const profile = this.profileFor(assignment);
    const task = this.task(profile.path, assignment.message);
    const setup = setupFor(crew.root, profile, crew.hasMail);
    const efforts = setup.model.supported_reasoning_levels.map(({ effort }) => effort);
    if (assignment.effort && efforts.length > 0 && !efforts.includes(assignment.effort)) {
      throw new UserError(`The reasoning_effort of ${setup.model.slug} must be one of ${efforts.join(", ")}.`);
    }
    const log = createLog(crew.root, profile);
    const agent: SubAgent = {
      ...profile,
      thread_id: log.meta.id,
      root_id: crew.root.bench.log.meta.id,
      status: "running",
      length: 0,
    };
    log.remember(...inheritance(turn, assignment.turns, setup));
    crew.start(agent, log, setup, task);
    crew.agents.push(agent);
    crew.show(agent, "started");
    return agent;
  }

  find(target: string): SubAgent {
    const { agents } = this.crew;
    const found = agents.find(
      ({ thread_id, path }) => [thread_id, path].includes(target) || path === `${this.path}/${target}`,
    );
    if (found) return found;
    throw new UserError(
      `There is no sub-agent ${target}. There are: ${agents.map(({ path }) => path).join(", ") || "none"}.`,
    );
  }

  list(): SubAgent[] {
    return this.crew.agents;
  }

  async send(target: string, message: string): Promise<void> {
    this.turn.signal.throwIfAborted();
    const agent = target === ROOT ? undefined : this.find(target);
    // Those above it hear its answer anyway.
    if (agent && !this.path.startsWith(`${agent.path}/`)) this.checkMayDirect(agent);
    await this.crew.deliver(agent, mail("MESSAGE", this.path, agent?.path ?? ROOT, message));
  }

  async assign(target: string, message: string): Promise<void> {
    this.turn.signal.throwIfAborted();
    const agent = this.find(target);
    if (agent.status === "shutdown") throw new UserError(`${target} is closed. Resume it first.`);
    this.checkMayDirect(agent);
    await this.crew.deliver(agent, this.task(agent.path, message), true);
    this.crew.show(agent, "interacted");
  }

  async interrupt(target: string): Promise<void> {
    const agent = this.find(target);
    if (agent === this.self) throw new UserError("To stop yourself, give your final answer.");
    this.crew.interrupt(agent);
  }

  async setClosed(target: string, closed: boolean): Promise<void> {
    const agent = this.find(target);
    if (closed === (agent.status === "shutdown")) return;
    if (closed) this.crew.interrupt(agent);
    else this.crew.checkRoom();
    this.crew.save(agent, closed ? "shutdown" : "interrupted");
  }

  hasNews(): boolean {
    const othersRun = this.self !== undefined || this.crew.agents.some(({ status }) => status === "running");
    return this.turn.bench.inbox.items.some(isMessage) || !othersRun;
  }

  async wait(until: () => boolean, timeoutMs: number | undefined, signal: AbortSignal): Promise<boolean> {
    const patience = Math.min(Math.max(timeoutMs ?? WAIT_MS.usual, WAIT_MS.least), WAIT_MS.most);
    const { inbox } = this.turn.bench;
    let deadline = Date.now() + patience;
    while (!until() && !inbox.hasMessage) {
      // The time that the person takes over a sub-agent's question does not count.
      if (this.crew.root.questions.isAnyOpen) deadline = Date.now() + patience;
      if (Date.now() >= deadline) return false;
      await sleep(POLL_MS, undefined, { signal });
    }
    return true;
  }

  /** Or an agent could have another do what its own sandbox forbids. */
  private checkMayDirect(agent: SubAgent): void {
    const own = modeOf(this.crew.root, this.self);
    const its = modeOf(this.crew.root, agent);
    if (narrowest(own, its) === its) return;
    throw new UserError(`${agent.path} has a wider sandbox, so you cannot give it tasks or messages.`);
  }

  private task(recipient: string, message: string): HistoryItem {
    if (!message.trim()) throw new UserError("The message is empty.");
    return this.crew.hasMail
      ? mail("NEW_TASK", this.path, recipient, message)
      : newMessage("user", [textPart(message)]);
  }

  /** What a role sets, the caller cannot change. */
  private profileFor({ name = `agent_${this.crew.agents.length + 1}`, role, ...wish }: Assignment): Profile {
    const { setup, bench } = this.turn;
    const { agents } = setup.config.settings;
    const path = `${this.path}/${name}`;
    if (!/^[a-z0-9_]{1,64}$/.test(name))
      throw new UserError("task_name takes up to 64 lower-case letters, digits and _.");
    if (this.crew.agents.some((agent) => agent.path === path))
      throw new UserError(`${path} exists. Choose another name.`);
    if (path.split("/").length - 2 > (agents.max_depth ?? Number.POSITIVE_INFINITY)) {
      throw new UserError("Sub-agents cannot be nested deeper (agents.max_depth). Do the task yourself.");
    }
    const fixed = roleNamed(setup, role).settings;
    const model = fixed.model || wish.model || agents.default_subagent_model || setup.model.slug;
    const inherited = model === setup.model.slug ? reasoningEffort(setup.model, setup.config) : undefined;
    const effort = fixed.model_reasoning_effort || wish.effort || agents.default_subagent_reasoning_effort || inherited;
    const sandbox = narrowest(fixed.sandbox_mode, this.self?.sandbox);
    return { parent_id: bench.log.meta.id, path, role, model, effort, sandbox };
  }
}
