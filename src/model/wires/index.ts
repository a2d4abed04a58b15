// The APIs that a provider can speak, by the name that `wire_api` gives them.

import type { Provider } from "../providers.ts";
import { readChat } from "./chat-events.ts";
import { chatBody } from "./chat-request.ts";
import { readResponses } from "./responses-events.ts";
import { responsesBody } from "./responses-request.ts";
import type { Wire } from "./wire.ts";

export const WIRES: Record<Provider["wire_api"], Wire> = {
  responses: { path: "responses", body: responsesBody, read: readResponses },
  chat: { path: "chat/completions", body: chatBody, read: readChat },
};
