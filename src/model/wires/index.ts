// The APIs that a provider can speak, by the name that `wire_api` gives them.
import type { Settings } from "../../config/schema.ts";
import { type Provider, providerSettings } from "../providers.ts";
import { responses } from "./responses.ts";
import type { Wire, WireAbilities } from "./wire.ts";

const NO_ABILITIES = { carriesAgentMail: false, searchesTools: false, sealsSummaries: false, marksCache: false };

export const WIRES: Record<Provider["wire_api"], { abilities: WireAbilities; load(): Wire | Promise<Wire> }> = {
  responses: {
    abilities: { ...NO_ABILITIES, carriesAgentMail: true, searchesTools: true, sealsSummaries: true },
    load: () => responses,
  },
  chat: { abilities: NO_ABILITIES, load: async () => (await import("./chat.ts")).chat },
  anthropic: {
    abilities: { ...NO_ABILITIES, marksCache: true },
    load: async () => (await import("./anthropic.ts")).anthropic,
  },
};

export function wireAbilities(settings: Settings): WireAbilities {
  return WIRES[providerSettings(settings).wire_api].abilities;
}
