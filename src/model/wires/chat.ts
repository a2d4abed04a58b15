// The Chat Completions API. The same prompt always gives the same bytes.
import type { Config } from "../../config/config.ts";
import { readChat } from "./chat-events.ts";
import { chatConversation } from "./chat-messages.ts";
import { withQuirks } from "./chat-quirks.ts";
import { codexHeaders } from "./codex-headers.ts";
import type { Quirks } from "./quirks.ts";
import { sentEffort, serviceTier } from "./request-parts.ts";
import type { Prompt, Wire } from "./wire.ts";

function chatBody(prompt: Prompt, config: Config, quirks: Quirks): object {
  const { messages, tools } = chatConversation(prompt);
  const { model, outputSchema: schema } = prompt;
  return {
    model: model.slug,
    messages: withQuirks(messages, quirks),
    tools,
    reasoning_effort: quirks.refusesEffort ? undefined : sentEffort(model, config, quirks),
    service_tier: serviceTier(model, config),
    response_format: schema && {
      type: "json_schema",
      json_schema: { name: "codex_output_schema", strict: true, schema },
    },
    stream: true,
    stream_options: quirks.refusesStreamOptions ? undefined : { include_usage: true },
  };
}

export const chat: Wire = {
  path: "chat/completions",
  headers: codexHeaders,
  body: chatBody,
  read: readChat,
};
