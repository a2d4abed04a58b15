// The APIs that a provider can speak, by the name that `wire_api` gives them.
import type { Settings } from "../../config/schema.ts";
import { type Provider, providerSettings } from "../providers.ts";
import { chat } from "./chat.ts";
import { responses } from "./responses.ts";
import type { Wire, WireAbilities } from "./wire.ts";

export const WIRES: Record<Provider["wire_api"], Wire> = { responses, chat };

export function wireAbilities(settings: Settings): WireAbilities {
  return WIRES[providerSettings(settings).wire_api].abilities;
}
