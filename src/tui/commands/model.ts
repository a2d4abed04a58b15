// /model and /fast.

import { mergeRequests } from "../../config/request.ts";
import { UserError } from "../../host/errors.ts";
import type { ModelOffer } from "../../protocol/account.ts";
import type { ConfigRequest } from "../../protocol/settings.ts";
import { typedText } from "../keys/stroke.ts";
import { effectiveFrom, effortKey, override, save } from "../settings.ts";
import type { Ui } from "../ui.ts";
import { choose, type MenuOptions, type Shortcut } from "../views/menu.ts";
import { parseArguments } from "./arguments.ts";

const EFFORTS: Record<string, [label: string, description: string]> = {
  minimal: ["Minimal", "Hardly thinks"],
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
    hints: [["s", "this session only"], ...(options.hints ?? [])],
    shortcut: (data) => (typedText(data) === "s" ? forSession : options.shortcut?.(data)),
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
  const start = [present, defaultEffort, "medium"].find((effort) => effort && efforts.includes(effort));
  const initialIndex = Math.max(0, efforts.indexOf(start ?? ""));
  return chooseDefault(ui, { title: `How hard should ${displayName} think?`, choices, initialIndex });
}

async function applyModel(
  ui: Ui,
  provider: string,
  model: string,
  effort: string | undefined,
  saves: boolean,
): Promise<void> {
  // After --oss or -c, the model alone would be a default that the saved provider does not have.
  const { flags, overrides = [] } = ui.config;
  const isOverridden = flags?.model_provider || overrides.some((each) => /^\s*model_provider\s*=/.test(each));
  const keys = {
    ...((isOverridden || provider !== ui.thread.modelProvider) && { model_provider: provider }),
    model,
    [effort ? effortKey(ui) : "model_reasoning_effort"]: effort ?? null,
  };
  if (saves) await save(ui, keys);
  await override(ui, keys);
  const name = [ui.thread.modelDisplayName, effort].filter(Boolean).join(" ");
  ui.notice(`Using ${name} ${saves ? "by default" : "for this session"}${effectiveFrom(ui)}`);
}

/** A typed name selects a model that the list may lack. */
async function useTypedModel(ui: Ui, text: string): Promise<void> {
  const usage = "/model NAME [--reasoning=LEVEL] [--speed=fast|default]";
  const options = {
    reasoning: ["none", ...Object.keys(EFFORTS)],
    speed: ["fast", "priority", "flex", "default", "standard"],
  };
  const { word, values } = parseArguments(text, usage, options);
  if (values.speed) await override(ui, { service_tier: values.speed === "standard" ? "default" : values.speed });
  await applyModel(ui, ui.thread.modelProvider, word, values.reasoning, false);
  if (values.speed === "fast" && ui.thread.serviceTier !== "priority")
    ui.notice(`Fast mode is not available for ${ui.thread.modelDisplayName}.`, "warning");
}

function describeOffer({ description, price }: ModelOffer): string {
  const dollars = (amount: number) => `$${Number(amount.toPrecision(3))}`;
  return [description, price && `${dollars(price.input)} in, ${dollars(price.output)} out`].filter(Boolean).join(" · ");
}

/** Resolves to the provider that the person has chosen and signed in to. Until then, none is contacted. */
async function chooseOtherProvider(ui: Ui): Promise<string | undefined> {
  const { chooseProvider, ensureKey } = await import("../onboarding/providers.ts");
  const offers = await ui.agent.request("model/providers", { config: ui.config });
  const subtitle = "Your next message takes this whole conversation to it.";
  const offer = await chooseProvider(ui, offers, subtitle, ui.thread.modelProvider);
  if (!offer || !(await ensureKey(ui, offer))) return undefined;
  const { needsSignIn, methods } = await ui.agent.request("account/read", { config: configFor(ui, offer.provider) });
  const isReady = !needsSignIn || (await (await import("../onboarding/sign-in.ts")).signInToOpenAi(ui, methods));
  return isReady ? offer.provider : undefined;
}

const configFor = (ui: Ui, model_provider: string): ConfigRequest =>
  mergeRequests(ui.config, { flags: { model_provider } });

async function modelMenu(ui: Ui, provider: string): Promise<MenuOptions<ModelOffer | "provider">> {
  const current = provider === ui.thread.modelProvider ? ui.thread.model : undefined;
  const listed = await ui.agent.request("model/list", { config: configFor(ui, provider), served: true });
  const offers = listed.filter(({ hidden, model }) => !hidden || model === current);
  const choices = offers.map((offer) => ({
    label: offer.displayName,
    description: describeOffer(offer),
    value: offer,
    current: offer.model === current,
  }));
  const prices = offers.some(({ price }) => price) ? " Prices are for a million tokens." : "";
  return {
    title: "Choose a model",
    subtitle: `For one that is not listed, type /model NAME.${prices}`,
    choices: [
      ...choices,
      { label: "Another provider", description: "Anthropic, Gemini, OpenAI and more", value: "provider" },
    ],
    hints: [["p", "provider"]],
    shortcut: (data) => (typedText(data) === "p" ? (_, close) => close("provider") : undefined),
  };
}

export async function chooseModel(ui: Ui, text: string): Promise<void> {
  if (text) return useTypedModel(ui, text);
  let provider = ui.thread.modelProvider;
  let menu = await modelMenu(ui, provider);
  for (;;) {
    const picked = await chooseDefault(ui, menu);
    if (!picked) return;
    const { value: offer, saves } = picked;
    if (offer === "provider") {
      provider = (await chooseOtherProvider(ui)) ?? provider;
      menu = await modelMenu(ui, provider);
    } else if (offer.efforts.length === 0) {
      return applyModel(ui, provider, offer.model, undefined, saves);
    } else {
      const effort = await chooseEffort(ui, offer);
      if (effort) return applyModel(ui, provider, offer.model, effort.value, saves && effort.saves);
    }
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
