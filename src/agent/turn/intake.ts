import { enabledSkills } from "../../extensions/load.ts";
import { UserError } from "../../host/errors.ts";
import { newMessage, newOutput } from "../../model/history.ts";
import type { HistoryItem, Message, ToolCall } from "../../protocol/history.ts";
import type { OutsideOutput } from "../../protocol/items.ts";
import type { TurnHooks } from "../hooks/turn-hooks.ts";
import { takeEndedCommands } from "../thread/ended-commands.ts";
import { type Submission, typedWordsOf } from "../thread/input.ts";
import type { ThreadServices } from "../thread/services.ts";
import type { ThreadSettings } from "../thread/settings.ts";
import { refreshProjectInstructions } from "./context.ts";
import type { Turn } from "./turn.ts";

/** Records what the model is to read next: the prompt, and all that arrives between two steps. */
export class Intake {
  constructor(
    private readonly turn: Turn,
    private readonly settings: ThreadSettings,
    private readonly services: Pick<ThreadServices, "host" | "log" | "inbox" | "shells" | "modelText">,
    private readonly hooks: TurnHooks,
  ) {}

  /** A refused prompt fails the turn, and goes back to the person as a steer that was never sent does. */
  async takePrompt(prompt: Submission): Promise<void> {
    const refusal = await this.admit(prompt);
    if (!refusal) return;
    this.services.inbox.steers.unshift(prompt);
    throw new UserError(refusal);
  }

  /** Takes in what arrived during the last step. After an interrupt, the steers are left to be given back. */
  async takeInbox(): Promise<void> {
    const { turn } = this;
    const { log, inbox } = this.services;
    turn.signal.throwIfAborted();
    refreshProjectInstructions(log, this.settings);
    log.remember(...this.takeNews());
    for (let [steer] = inbox.steers; steer; [steer] = inbox.steers) {
      const refusal = await this.admit(steer);
      inbox.steers.shift();
      if (refusal) turn.warn(refusal);
    }
  }

  private takeNews(): HistoryItem[] {
    const { shells, modelText, inbox } = this.services;
    return [...takeEndedCommands(shells, modelText, this.settings), ...inbox.takeItems()];
  }

  /** Resolves to why the message was refused, if it was. */
  private async admit({ input, text, message, toolOutput, onAdmitted }: Submission): Promise<string | undefined> {
    if (toolOutput) return void this.takeToolOutput(toolOutput);
    const refusal = await this.hooks.runPromptHooks(text);
    if (refusal) return refusal;
    onAdmitted?.();
    const skills = await this.skillsNamedIn(typedWordsOf(input));
    this.services.log.remember(...this.takeNews(), message, ...skills);
    this.turn.prompts.push(text);
    this.turn.report({ type: "item/completed", item: { type: "userMessage", id: Bun.randomUUIDv7(), content: input } });
    return undefined;
  }

  /** Most providers refuse an output that answers no call, so the history gains a call too. */
  private takeToolOutput({ name, namespace = null, output }: OutsideOutput): void {
    const id = Bun.randomUUIDv7();
    const call: ToolCall = {
      type: "function_call",
      call_id: `call_${id}`,
      name,
      namespace: namespace ?? undefined,
      arguments: "{}",
    };
    this.services.log.remember(...this.takeNews(), call, newOutput(call, output));
    this.turn.report({ type: "item/completed", item: { type: "functionCallOutput", id, name, namespace, output } });
  }

  /** Skills are looked for afresh, since the last turn may have written one. */
  private async skillsNamedIn(text: string): Promise<Message[]> {
    if (!text.includes("$")) return [];
    const skills = await enabledSkills(this.services.host, this.settings.config);
    if (skills.length === 0) return [];
    const warnings: string[] = [];
    const texts = (await import("../../extensions/skills/prompt.ts")).mentionedSkills(text, skills, warnings);
    for (const message of warnings) this.turn.warn(message);
    return texts.map((skill) => newMessage("user", skill));
  }
}
