// One agent's dealings with the rest of its team. All that a model asks for is checked here.
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../host/errors.ts";
import { newMessage } from "../../model/history.ts";
import { reasoningEffort } from "../../model/wires/request-parts.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import type { SubAgent } from "../../rollout/subagents.ts";
import type { Assignment, Payload, Team } from "../../tools/agents/contracts.ts";
import { isMessage } from "../thread/inbox.ts";
import type { ThreadSettings } from "../thread/settings.ts";
import type { ParentTurn } from "../turn/parts.ts";
import { modelsToOffer } from "./briefing.ts";
import { mail, ROOT } from "./mail.ts";
import { SubAgentPool } from "./pool.ts";
import { createLog, inheritedHistory, modeOf, narrowest, type Profile, roleNamed, settingsFor } from "./profile.ts";

const WAIT_MS = { least: 10_000, usual: 30_000, most: 3_600_000 };
const POLL_MS = 25;
const MOST_MODELS_NAMED = 40;

/** A provider's server may have models that the catalogue lacks, so it is asked before a name is refused. */
async function checkModel(name: string, settings: ThreadSettings): Promise<void> {
  const { client, catalog, model } = settings;
  const offered = modelsToOffer(settings);
  if (offered.includes(name) || (!model.unlisted && catalog.some(({ slug }) => slug === name))) return;
  const served = client.provider.requires_openai_auth
    ? undefined
    : await (await import("../../model/local/servers.ts")).modelNames(client.server);
  if (served?.includes(name)) return;
  const names = [...new Set([...offered, ...(served ?? [])])].slice(0, MOST_MODELS_NAMED);
  throw new UserError(`There is no model "${name}". Leave out model, or choose one of: ${names.join(", ")}.`);
}

export function rootHandle(root: ParentTurn, unstored: Map<string, ThreadLog>): Team {
  root.turn.signal.throwIfAborted();
  const pool: SubAgentPool = new SubAgentPool(root, unstored, (own, agent) => new SubAgentHandle(pool, own, agent));
  return new SubAgentHandle(pool, root);
}

class SubAgentHandle implements Team {
  private readonly path: string;

  constructor(
    private readonly pool: SubAgentPool,
    private readonly own: ParentTurn,
    private readonly self?: SubAgent,
  ) {
    this.path = self?.path ?? ROOT;
  }

  async spawn(assignment: Assignment): Promise<SubAgent> {
    const { pool, own } = this;
    if (assignment.model) await checkModel(assignment.model, own.settings);
    own.turn.signal.throwIfAborted();
    pool.checkRoom();
    const profile = this.profileFor(assignment);
    const task = this.task(profile.path, assignment.message);
    const settings = settingsFor(pool.root.host, pool.root.settings, profile, pool.hasMail);
    const efforts = settings.model.supported_reasoning_levels.map(({ effort }) => effort);
    if (assignment.effort && efforts.length > 0 && !efforts.includes(assignment.effort)) {
      throw new UserError(`The reasoning_effort of ${settings.model.slug} must be one of ${efforts.join(", ")}.`);
    }
    const log = createLog(pool.root, profile);
    const agent: SubAgent = {
      ...profile,
      thread_id: log.meta.id,
      status: "running",
      length: 0,
    };
    log.remember(...inheritedHistory(own, assignment.turns, settings));
    pool.start(agent, log, settings, task);
    pool.agents.push(agent);
    pool.show(agent, "started");
    return agent;
  }

  find(target: string): SubAgent {
    const { agents } = this.pool;
    const found = agents.find(
      ({ thread_id, path }) => [thread_id, path].includes(target) || path === `${this.path}/${target}`,
    );
    if (found) return found;
    throw new UserError(
      `There is no sub-agent ${target}. There are: ${agents.map(({ path }) => path).join(", ") || "none"}.`,
    );
  }

  list(): SubAgent[] {
    return this.pool.agents;
  }

  async send(target: string, message: Payload): Promise<void> {
    this.own.turn.signal.throwIfAborted();
    const agent = target === ROOT ? undefined : this.find(target);
    // The agents above this one hear its answer anyway.
    if (agent && !this.path.startsWith(`${agent.path}/`)) this.checkMayDirect(agent);
    await this.pool.deliver(agent, mail("MESSAGE", this.path, agent?.path ?? ROOT, message));
  }

  async assign(target: string, message: Payload): Promise<void> {
    this.own.turn.signal.throwIfAborted();
    const agent = this.find(target);
    if (agent.status === "shutdown") throw new UserError(`${target} is closed. Resume it first.`);
    this.checkMayDirect(agent);
    await this.pool.deliver(agent, this.task(agent.path, message), true);
    this.pool.show(agent, "interacted");
  }

  async interrupt(target: string): Promise<void> {
    const agent = this.find(target);
    if (agent === this.self) throw new UserError("To stop yourself, give your final answer.");
    this.pool.interrupt(agent);
  }

  async setClosed(target: string, closed: boolean): Promise<void> {
    const agent = this.find(target);
    if (closed === (agent.status === "shutdown")) return;
    if (closed) this.pool.interrupt(agent);
    else this.pool.checkRoom();
    this.pool.save(agent, closed ? "shutdown" : "interrupted");
  }

  hasNews(): boolean {
    const othersRun = this.self !== undefined || this.pool.agents.some(({ status }) => status === "running");
    return this.own.inbox.items.some(isMessage) || !othersRun;
  }

  async wait(until: () => boolean, timeoutMs: number | undefined, signal: AbortSignal): Promise<boolean> {
    const patience = Math.min(Math.max(timeoutMs ?? WAIT_MS.usual, WAIT_MS.least), WAIT_MS.most);
    const { inbox } = this.own;
    let deadline = Date.now() + patience;
    while (!until() && !inbox.hasMessage) {
      // The time that the person takes over a sub-agent's question does not count.
      if (this.pool.root.turn.questions.isAnyOpen) deadline = Date.now() + patience;
      if (Date.now() >= deadline) return false;
      await sleep(POLL_MS, undefined, { signal });
    }
    return true;
  }

  /** Without this check, an agent could have another do what its own sandbox forbids. */
  private checkMayDirect(agent: SubAgent): void {
    const own = modeOf(this.pool.root.settings, this.self);
    const its = modeOf(this.pool.root.settings, agent);
    if (narrowest(own, its) === its) return;
    throw new UserError(`${agent.path} has a wider sandbox, so you cannot give it tasks or messages.`);
  }

  private task(recipient: string, message: Payload): HistoryItem {
    if (!message.text.trim()) throw new UserError("The message is empty.");
    return this.pool.hasMail ? mail("NEW_TASK", this.path, recipient, message) : newMessage("user", message.text);
  }

  /** The caller cannot change what a role sets. */
  private profileFor({ name = `agent_${this.pool.agents.length + 1}`, role, ...wish }: Assignment): Profile {
    const { settings, turn } = this.own;
    const { agents } = settings.config.settings;
    const path = `${this.path}/${name}`;
    if (!/^[a-z0-9_]{1,64}$/.test(name))
      throw new UserError("task_name takes up to 64 lower-case letters, digits and _.");
    if (this.pool.agents.some((agent) => agent.path === path))
      throw new UserError(`${path} exists. Choose another name.`);
    if (path.split("/").length - 2 > (agents.max_depth ?? Number.POSITIVE_INFINITY)) {
      throw new UserError("Sub-agents cannot be nested deeper (agents.max_depth). Do the task yourself.");
    }
    const fixed = roleNamed(settings, role).settings;
    const model = fixed.model || wish.model || agents.default_subagent_model || settings.model.slug;
    const inherited = model === settings.model.slug ? reasoningEffort(settings.model, settings.config) : undefined;
    const effort = fixed.model_reasoning_effort || wish.effort || agents.default_subagent_reasoning_effort || inherited;
    const sandbox = narrowest(fixed.sandbox_mode, this.self?.sandbox);
    return { parent_id: turn.threadId, root_id: this.pool.root.turn.threadId, path, role, model, effort, sandbox };
  }
}
