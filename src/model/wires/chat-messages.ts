import type { ContentPart, HistoryItem, ToolOutput } from "../../protocol/history.ts";
import { isToolOutput, mapParts, textOf } from "../history.ts";
import { REASONING_FIELDS } from "./chat-events.ts";
import { plainPrompt } from "./plain.ts";
import { NO_TEXT, parametersOf, partFor } from "./request-parts.ts";
import type { Prompt } from "./wire.ts";

export interface AssistantMessage {
  role: "assistant";
  content: string;
  reasoning_content?: string;
  reasoning?: string;
  reasoning_details?: unknown[];
  extra_content?: unknown;
  tool_calls?: {
    id: string;
    type: "function";
    function: { name: string; arguments: string };
    extra_content?: unknown;
  }[];
}

type ChatPart = { type: "text"; text: string } | { type: "image_url"; image_url: { url: string } };

export type ChatMessage =
  | AssistantMessage
  | { role: "system" | "user"; content: string | ChatPart[] }
  | { role: "tool"; tool_call_id: string; content: string | ChatPart[] };

type ChatTurn = AssistantMessage | { role: "user"; parts: ContentPart[] };

function addTo(reply: AssistantMessage, item: HistoryItem): void {
  const { extra_content, reasoning_details } = ("provider_data" in item && item.provider_data) || {};
  if (reasoning_details) reply.reasoning_details = [...(reply.reasoning_details ?? []), ...reasoning_details];
  if (item.type === "message") {
    reply.content += (reply.content && "\n\n") + textOf(item.content);
    reply.extra_content ??= extra_content;
  }
  if (item.type === "function_call") {
    reply.tool_calls ??= [];
    reply.tool_calls.push({
      id: item.call_id,
      type: "function",
      function: { name: item.name, arguments: item.arguments },
      extra_content,
    });
  }
  if (item.type !== "reasoning") return;
  for (const { type, text } of item.content ?? []) {
    const field = REASONING_FIELDS[type === "text" ? type : "reasoning_text"];
    reply[field] = (reply[field] ?? "") + text;
  }
}

/** Neighbours of one role are joined, since many chat templates insist that the roles take turns. */
function chatTurnsIn(history: HistoryItem[]): ChatTurn[] {
  const turns: ChatTurn[] = [];
  let reply: AssistantMessage | undefined;
  for (const item of history) {
    const last = turns.at(-1);
    if (item.type === "message" && item.role === "user") {
      if (last?.role === "user") last.parts.push(...item.content);
      else turns.push({ role: "user", parts: [...item.content] });
      reply = undefined;
    } else if (isToolOutput(item)) {
      reply = undefined;
    } else if (item.type === "message" || item.type === "function_call" || item.type === "reasoning") {
      reply ??= { role: "assistant", content: "" };
      addTo(reply, item);
      // Reasoning alone makes no message.
      if (last !== reply && item.type !== "reasoning") turns.push(reply);
    }
  }
  return turns;
}

const isImage = (part: ContentPart): boolean => part.type === "input_image";

function userMessage(parts: ContentPart[]): ChatMessage {
  if (!parts.some(isImage)) return { role: "user", content: parts.map((part) => textOf([part])).join("\n\n") };
  const content = parts.map(
    (part): ChatPart =>
      part.type === "input_image"
        ? { type: "image_url", image_url: { url: part.image_url } }
        : { type: "text", text: part.text },
  );
  return { role: "user", content };
}

/** Each call's output follows its reply at once. It can hold only text, so its images come next, as the user's. */
function toChatMessages(turn: ChatTurn, outputs: Map<string, ToolOutput>): ChatMessage[] {
  if (turn.role === "user") return [userMessage(turn.parts)];
  const answers = (turn.tool_calls ?? []).map(({ id }) => ({ id, output: outputs.get(id) ?? "" }));
  const images = answers.flatMap(({ output }) => (typeof output === "string" ? [] : output.filter(isImage)));
  return [
    turn,
    ...answers.map(
      ({ id, output }): ChatMessage => ({ role: "tool", tool_call_id: id, content: textOf(output) || NO_TEXT }),
    ),
    ...(images.length > 0 ? [userMessage(images)] : []),
  ];
}

export function chatConversation(prompt: Prompt): { messages: ChatMessage[]; tools: object[] | undefined } {
  const { model, instructions, tools, history: items } = plainPrompt(prompt);
  const history = items.map((item) => mapParts(item, (part) => partFor(part, model)));
  const outputs = new Map(history.filter(isToolOutput).map(({ call_id, output }) => [call_id, output]));
  const functions = tools.map((tool) => ({
    type: "function",
    function: { name: tool.name, description: tool.description, parameters: parametersOf(tool) },
  }));
  return {
    messages: [
      { role: "system", content: instructions },
      ...chatTurnsIn(history).flatMap((turn) => toChatMessages(turn, outputs)),
    ],
    tools: functions.length > 0 ? functions : undefined,
  };
}
