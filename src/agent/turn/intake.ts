// Takes the person's messages into the history: past their hooks, and followed by the skills that they name.
import type { Config } from "../../config/config.ts";
import { loadPlugins, loadSkills } from "../../extensions/load.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { newMessage, textPart } from "../../model/history.ts";
import type { Message } from "../../protocol/history.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import type { TurnHooks } from "../hooks/turn-hooks.ts";
import type { Inbox } from "../thread/inbox.ts";
import type { Submission } from "../thread/input.ts";
import type { Turn } from "./turn.ts";

export class Intake {
  constructor(
    private readonly turn: Turn,
    private readonly host: Host,
    private readonly config: Config,
    private readonly log: ThreadLog,
    private readonly inbox: Inbox,
    private readonly hooks: TurnHooks,
  ) {}

  /** A refused prompt fails the turn, and goes back to the person as a steer that was never sent does. */
  async takePrompt(prompt: Submission): Promise<void> {
    const refusal = await this.admit(prompt);
    if (!refusal) return;
    this.inbox.steers.unshift(prompt);
    throw new UserError(refusal);
  }

  /** Takes in what arrived during the last step. After an interrupt, the steers are left to be given back. */
  async takeInbox(): Promise<void> {
    const { turn, inbox } = this;
    turn.signal.throwIfAborted();
    this.log.remember(...inbox.takeItems());
    for (let [steer] = inbox.steers; steer; [steer] = inbox.steers) {
      const refusal = await this.admit(steer);
      inbox.steers.shift();
      if (refusal) turn.warn(refusal);
    }
  }

  /** Resolves to why the message was refused, if it was. */
  private async admit({ input, text, message, onAdmitted }: Submission): Promise<string | undefined> {
    const refusal = await this.hooks.runPromptHooks(text);
    if (refusal) return refusal;
    onAdmitted?.();
    const skills = await this.skillsNamedIn(text);
    this.log.remember(...this.inbox.takeItems(), message, ...skills);
    this.turn.prompts.push(text);
    this.turn.report({ type: "item/completed", item: { type: "userMessage", id: Bun.randomUUIDv7(), content: input } });
    return undefined;
  }

  /** Skills are looked for afresh, since the last turn may have written one. */
  private async skillsNamedIn(text: string): Promise<Message[]> {
    if (!text.includes("$")) return [];
    const { host, config } = this;
    const skills = (await loadSkills(host, config, await loadPlugins(host, config, []), [])).filter(
      ({ enabled }) => enabled,
    );
    if (skills.length === 0) return [];
    const warnings: string[] = [];
    const texts = (await import("../../extensions/skills/prompt.ts")).mentionedSkills(text, skills, warnings);
    for (const message of warnings) this.turn.warn(message);
    return texts.map((skill) => newMessage("user", [textPart(skill)]));
  }
}
