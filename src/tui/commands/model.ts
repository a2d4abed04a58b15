// /model and /fast.

import { UserError } from "../../host/errors.ts";
import type { ModelOffer } from "../../protocol/account.ts";
import { typedText } from "../keys/stroke.ts";
import { effectiveFrom, effortKey, override, save } from "../settings.ts";
import type { Ui } from "../ui.ts";
import { choose, type MenuOptions, type Shortcut } from "../views/menu.ts";
import { parseArguments } from "./arguments.ts";

const EFFORTS: Record<string, [label: string, description: string]> = {
  low: ["Low", "Quick, for simple tasks"],
  medium: ["Medium", "For everyday work"],
  high: ["High", "For hard problems"],
  xhigh: ["Extra high", "For the hardest problems"],
  max: ["Max", "Slow, and uses many more tokens"],
  ultra: ["Ultra", "The most that the model offers"],
};

/** A menu in which Enter saves the choice as the default, and `s` picks it for this session only. */
async function chooseDefault<T>(ui: Ui, options: MenuOptions<T>): Promise<{ value: T; saves: boolean } | undefined> {
  let saves = true;
  const forSession: Shortcut<T> = (highlighted, close) => {
    saves = false;
    close(highlighted);
  };
  const value = await choose(ui, {
    ...options,
    hints: [["s", "this session only"]],
    shortcut: (data) => (typedText(data) === "s" ? forSession : undefined),
  });
  return value === undefined ? undefined : { value, saves };
}

function chooseEffort(ui: Ui, { model, displayName, efforts, defaultEffort }: ModelOffer) {
  const present = model === ui.thread.model ? ui.thread.reasoningEffort : null;
  const choices = efforts.map((value) => {
    const [label = value, description] = EFFORTS[value] ?? [];
    const suffix = value === defaultEffort ? " (default)" : "";
    return { label: label + suffix, description, value, current: value === present };
  });
  const initialIndex = Math.max(0, efforts.indexOf(present ?? defaultEffort ?? ""));
  return chooseDefault(ui, { title: `How hard should ${displayName} think?`, choices, initialIndex });
}

async function applyModel(ui: Ui, model: string, effort: string | undefined, saves: boolean): Promise<void> {
  const keys = { model, [effort ? effortKey(ui) : "model_reasoning_effort"]: effort ?? null };
  // After --oss, the model alone would be a default that the saved provider does not have.
  const provider = ui.config.flags?.model_provider;
  if (saves) await save(ui, provider ? { ...keys, model_provider: provider } : keys);
  await override(ui, keys);
  const name = [ui.thread.modelDisplayName, effort].filter(Boolean).join(" ");
  ui.notice(`Using ${name} ${saves ? "by default" : "for this session"}${effectiveFrom(ui)}`);
}

/** A typed name selects a model that the list may lack. */
async function useTypedModel(ui: Ui, text: string): Promise<void> {
  const usage = "/model NAME [--reasoning=LEVEL] [--speed=fast|default]";
  const options = {
    reasoning: ["none", "minimal", ...Object.keys(EFFORTS)],
    speed: ["fast", "priority", "flex", "default", "standard"],
  };
  const { word, values } = parseArguments(text, usage, options);
  if (values.speed) await override(ui, { service_tier: values.speed === "standard" ? "default" : values.speed });
  await applyModel(ui, word, values.reasoning, false);
  if (values.speed === "fast" && ui.thread.serviceTier !== "priority")
    ui.notice(`Fast mode is not available for ${ui.thread.modelDisplayName}.`, "warning");
}

export async function chooseModel(ui: Ui, text: string): Promise<void> {
  if (text) return useTypedModel(ui, text);
  const current = ui.thread.model;
  const listed = await ui.agent.request("model/list", { config: ui.config, served: true });
  const offers = listed.filter(({ hidden, model }) => !hidden || model === current);
  const choices = offers.map((offer) => ({ label: offer.displayName, value: offer, current: offer.model === current }));
  const menu = { title: "Choose a model", subtitle: "For one that is not listed, type /model NAME.", choices };
  for (;;) {
    const picked = await chooseDefault(ui, menu);
    if (!picked) return;
    const { value: offer, saves } = picked;
    if (offer.efforts.length === 0) return applyModel(ui, offer.model, undefined, saves);
    const effort = await chooseEffort(ui, offer);
    if (effort) return applyModel(ui, offer.model, effort.value, saves && effort.saves);
  }
}

export async function toggleFast(ui: Ui): Promise<void> {
  const turnsOn = ui.thread.serviceTier !== "priority";
  const keys = { service_tier: turnsOn ? "fast" : "default" };
  const before = ui.config.flags?.service_tier ?? null;
  await override(ui, keys);
  if (turnsOn && ui.thread.serviceTier !== "priority") {
    await override(ui, { service_tier: before });
    throw new UserError(`Fast mode is not available for ${ui.thread.modelDisplayName}.`);
  }
  await save(ui, keys);
  ui.notice(`Fast mode is ${turnsOn ? "on, which costs more" : "off"}${effectiveFrom(ui)}`);
}
