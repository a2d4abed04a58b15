// Takes the person's messages into the history: past their hooks, and followed by the skills that they name.
import { loadPlugins, loadSkills } from "../../extensions/load.ts";
import { UserError } from "../../host/errors.ts";
import { newMessage, textPart } from "../../model/history.ts";
import type { Message } from "../../protocol/history.ts";
import type { Submission } from "../thread/input.ts";
import type { Turn } from "./turn.ts";

/** Skills are looked for afresh, since the last turn may have written one. */
async function skillsNamedIn(text: string, turn: Turn): Promise<Message[]> {
  if (!text.includes("$")) return [];
  const { host } = turn.bench;
  const { config } = turn.setup;
  const all = await loadSkills(host, config, await loadPlugins(host, config, []), []);
  const skills = all.filter(({ enabled }) => enabled);
  if (skills.length === 0) return [];
  const warnings: string[] = [];
  const texts = (await import("../../extensions/skills/prompt.ts")).mentionedSkills(text, skills, warnings);
  for (const message of warnings) turn.report({ type: "warning", message });
  return texts.map((skill) => newMessage("user", [textPart(skill)]));
}

/** Resolves to why the message was refused, if it was. */
async function admit(turn: Turn, { input, text, message, onAdmitted }: Submission): Promise<string | undefined> {
  const { log, hooks, inbox } = turn.bench;
  const refusal = await hooks.vet(turn, text);
  if (refusal) return refusal;
  onAdmitted?.();
  const skills = await skillsNamedIn(text, turn);
  log.remember(...inbox.takeItems(), message, ...skills);
  turn.prompts.push(text);
  turn.report({ type: "item/completed", item: { type: "userMessage", id: Bun.randomUUIDv7(), content: input } });
  return undefined;
}

/** A refused prompt fails the turn, and goes back to the person as a steer that was never sent does. */
export async function takePrompt(turn: Turn, prompt: Submission): Promise<void> {
  await turn.bench.hooks.begin(turn);
  const refusal = await admit(turn, prompt);
  if (!refusal) return;
  turn.bench.inbox.steers.unshift(prompt);
  throw new UserError(refusal);
}

/** What the person did during the last step. After an interrupt, their steers are left to be given back. */
export async function takeSteers(turn: Turn): Promise<void> {
  turn.signal.throwIfAborted();
  const { log, inbox } = turn.bench;
  log.remember(...inbox.takeItems());
  for (let [steer] = inbox.steers; steer; [steer] = inbox.steers) {
    const refusal = await admit(turn, steer);
    inbox.steers.shift();
    if (refusal) turn.report({ type: "warning", message: refusal });
  }
}
