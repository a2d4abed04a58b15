// Choosing a provider and giving it a key, for the first run and for /model.
import type { ProviderOffer } from "../../protocol/account.ts";
import type { Screen } from "../ui.ts";
import { choose } from "../views/menu.ts";
import { askText } from "../views/text-input.ts";

export function describeKey({ provider, key }: ProviderOffer): string {
  if (!key) return provider === "openai" ? "A ChatGPT plan, or a key" : "From config.toml";
  if (key.found === "environment") return `With the key in ${key.variable}`;
  return key.found ? "With your stored key" : "Asks for a key";
}

export function chooseProvider(
  screen: Screen,
  offers: ProviderOffer[],
  subtitle: string,
  current?: string,
): Promise<ProviderOffer | undefined> {
  const choices = offers.map((offer) => ({
    label: offer.name,
    description: describeKey(offer),
    value: offer,
    current: offer.provider === current,
  }));
  return choose(screen, { title: "Choose a provider", subtitle, choices });
}

/** Resolves to false if the person backs out. */
export async function ensureKey(screen: Screen, { provider, name, key }: ProviderOffer): Promise<boolean> {
  if (!key || key.found) return true;
  const subtitle = `Get one at ${key.url}. It is saved where only you can read it.`;
  const apiKey = await askText(screen, { title: `Paste your ${name} API key`, subtitle, secret: true });
  if (!apiKey) return false;
  await screen.agent.request("account/login/start", {
    config: screen.config,
    way: { type: "apiKey", apiKey, provider },
  });
  return true;
}
