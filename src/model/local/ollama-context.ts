// Ollama drops part of a prompt that is too long, and answers as if it had read it all. Only its own chat API can be
// told to refuse instead, so a prompt that may not fit is first put to that, for a reply of one token.

import { ModelFailure } from "../failures.ts";
import type { Server } from "../server.ts";
import type { ChatMessage } from "../wires/chat-messages.ts";
import type { Prompt } from "../wires/wire.ts";

/** Room for the words that a chat template adds of its own. */
const TEMPLATE_TOKENS = 512;

function ollamaMessage(message: ChatMessage): object {
  if (message.role === "assistant") {
    const { role, content, reasoning, reasoning_content, tool_calls } = message;
    const calls = tool_calls?.map(({ id, function: call }) => ({
      id,
      function: { name: call.name, arguments: JSON.parse(call.arguments) as unknown },
    }));
    return { role, content, thinking: reasoning ?? reasoning_content, tool_calls: calls };
  }
  if (typeof message.content === "string") return message;
  return {
    role: message.role,
    content: message.content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n"),
    images: message.content.flatMap((part) => (part.type === "text" ? [] : part.image_url.url.replace(/^.*?,/, ""))),
  };
}

export class OllamaContextCheck {
  /** The parts of the last prompt that was answered, and the tokens that Ollama counted in it. */
  private counted: { model: string; parts: string[]; tokens: number } | undefined;

  constructor(private readonly server: Server) {}

  /** Throws if the prompt does not fit. Otherwise it gives a function that takes the count from the prompt's reply. */
  async check(prompt: Prompt, signal: AbortSignal): Promise<(tokens: number) => void> {
    const { slug: model, served_window: window = Number.POSITIVE_INFINITY } = prompt.model;
    const { chatConversation } = await import("../wires/chat-messages.ts");
    const { messages, tools } = chatConversation(prompt);
    const parts = [tools ?? [], ...messages].map((part) => JSON.stringify(part));
    if (this.tokenUpperBound(model, parts) >= window) {
      const trial = { model, messages: messages.map(ollamaMessage), tools, stream: false, options: { num_predict: 1 } };
      // The request for the reply will report any other failure.
      await this.server.request("../api/chat", signal, { ...trial, truncate: false }).catch((error: unknown) => {
        signal.throwIfAborted();
        if (error instanceof ModelFailure && error.kind === "overflow") throw error;
      });
    }
    return (tokens) => {
      this.counted = { model, parts, tokens };
    };
  }

  /** A token holds at least one byte, so this is never too low. */
  private tokenUpperBound(model: string, parts: string[]): number {
    const bytes = (texts: string[]) => texts.reduce((sum, text) => sum + Buffer.byteLength(text), TEMPLATE_TOKENS);
    const { counted } = this;
    if (counted?.model !== model) return bytes(parts);
    return Math.min(bytes(parts), counted.tokens + bytes(parts.filter((part, index) => part !== counted.parts[index])));
  }
}
