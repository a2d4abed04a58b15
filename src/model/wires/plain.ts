// A prompt in the form that any server and any chat template can take: one system message, which comes first, and
// tools that are flat functions.

import * as v from "valibot";
import { isTable } from "../../config/table.ts";
import type { HistoryItem, ToolCall } from "../../protocol/history.ts";
import { isToolCall, isToolOutput, pairCalls, textOf, textPart } from "../history.ts";
import { TOOL_SEARCH } from "../tool-search.ts";
import { functionName, plainTools } from "./plain-tools.ts";
import { requestJson, withoutLoneSurrogates } from "./request-json.ts";
import type { Prompt } from "./wire.ts";

const JsonText = v.pipe(v.string(), v.parseJson(), v.check(isTable));

/** Servers parse the arguments of earlier calls, so one broken call would have every later request refused. */
export function argumentsOf(call: ToolCall): string {
  if (call.type === "custom_tool_call") return requestJson({ input: call.input });
  return v.is(JsonText, call.arguments) ? withoutLoneSurrogates(call.arguments) : "{}";
}

function isInstruction(item: HistoryItem): boolean {
  return item.type === "message" && (item.role === "developer" || item.role === "system");
}

function plainItems(history: HistoryItem[]): HistoryItem[] {
  const answered = new Set<string>();
  return history.map((item): HistoryItem => {
    if (item.type === "message") return isInstruction(item) ? { ...item, role: "user" } : item;
    if (isToolCall(item)) {
      const { id, provider_data } = item.type === "function_call" ? item : {};
      return {
        type: "function_call",
        id,
        call_id: item.call_id,
        name: functionName(item),
        arguments: argumentsOf(item),
        provider_data,
      };
    }
    if (!isToolOutput(item)) return item;
    const { call_id, output } = item;
    // A script that is still running can answer its call again.
    if (answered.has(call_id)) {
      return { type: "message", role: "user", content: [textPart(`More from ${call_id}:\n${textOf(output)}`)] };
    }
    answered.add(call_id);
    return { type: "function_call_output", call_id, output };
  });
}

/** The opening instructions join the system message. Later ones stay in their place, so the prompt cache still hits. */
export function plainPrompt(prompt: Prompt): Prompt {
  const history = pairCalls(prompt.history).filter(({ type }) => !type.startsWith(TOOL_SEARCH));
  const opening = history.splice(
    0,
    history.findIndex((item) => !isInstruction(item)),
  );
  const texts = opening.flatMap((item) => (item.type === "message" ? item.content.map((part) => textOf([part])) : []));
  return {
    ...prompt,
    instructions: [prompt.instructions.trim(), ...texts].join("\n\n"),
    history: plainItems(history),
    tools: plainTools(prompt.tools),
  };
}
