// The APIs that a provider can speak, by the name that `wire_api` gives them.
import type { Settings } from "../../config/schema.ts";
import { type Provider, providerSettings } from "../providers.ts";
import { responses } from "./responses.ts";
import type { Wire, WireAbilities } from "./wire.ts";

/** What is known of a wire before its code is loaded. */
interface WireEntry {
  abilities: WireAbilities;
  /** The headers that every request needs, whether it asks for a reply or for the list of models. */
  accessHeaders(token: string | undefined): Record<string, string>;
  load(): Wire | Promise<Wire>;
}

const bearer: WireEntry["accessHeaders"] = (token) => ({ ...(token && { authorization: `Bearer ${token}` }) });

export const WIRES: Record<Provider["wire_api"], WireEntry> = {
  responses: {
    abilities: {
      carriesAgentMail: true,
      searchesTools: true,
      sealsSummaries: true,
      hasOpenAiTools: true,
      hasWebSocket: true,
    },
    accessHeaders: bearer,
    load: () => responses,
  },
  chat: { abilities: {}, accessHeaders: bearer, load: async () => (await import("./chat.ts")).chat },
  anthropic: {
    abilities: { marksCache: true },
    accessHeaders: (token) => ({ "anthropic-version": "2023-06-01", ...(token && { "x-api-key": token }) }),
    load: async () => (await import("./anthropic.ts")).anthropic,
  },
};

export function wireAbilities(settings: Settings): WireAbilities {
  return WIRES[providerSettings(settings).wire_api].abilities;
}
