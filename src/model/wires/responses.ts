// The Responses API, in its classic and its lite form. The same prompt always gives the same bytes.

import type { Config } from "../../config/config.ts";
import type { ToolSpec } from "../../protocol/tool.ts";
import type { ModelInfo } from "../catalog/catalog.ts";
import { dropStrandedReasoning, mapParts, pairCalls, textPart, withoutProviderData } from "../history.ts";
import { pairSearches, TOOL_SEARCH } from "../tool-search.ts";
import { hostedSearchTool } from "../web-search.ts";
import { codexHeaders, sessionIdOf, turnMetadata } from "./codex-headers.ts";
import { plainPrompt } from "./plain.ts";
import { parametersOf, partFor, sentEffort, serviceTier } from "./request-parts.ts";
import { readResponses } from "./responses-events.ts";
import type { Prompt, Wire } from "./wire.ts";

function toolDefinition(tool: ToolSpec, model: ModelInfo): object {
  const { name, description, input } = tool;
  if (name === TOOL_SEARCH && !tool.namespace) {
    return { type: name, execution: "client", description, parameters: parametersOf(tool) };
  }
  if (input.kind === "text" && model.apply_patch_tool_type === "freeform") {
    return {
      type: "custom",
      name,
      description,
      format: { type: "grammar", syntax: "lark", definition: input.grammar },
    };
  }
  return { type: "function", name, description, strict: false, parameters: parametersOf(tool) };
}

function toolDefinitions({ tools, model }: Prompt): object[] {
  const byNamespace = Map.groupBy(tools, (tool) => tool.namespace ?? (model.use_responses_lite ? "functions" : ""));
  return [...byNamespace].flatMap(([name, members]) => {
    const definitions = members.map((tool) => toolDefinition(tool, model));
    return name ? [{ type: "namespace", name, description: `The ${name} tools.`, tools: definitions }] : definitions;
  });
}

function reasoningOptions(model: ModelInfo, config: Config): object {
  const summary = config.settings.model_reasoning_summary ?? model.default_reasoning_summary;
  return {
    effort: sentEffort(model, config),
    summary: summary !== "none" && model.supports_reasoning_summary_parameter ? summary : undefined,
    context: model.use_responses_lite ? "all_turns" : undefined,
  };
}

function textOptions({ model, outputSchema: schema }: Prompt, { settings }: Config): object | undefined {
  const verbosity = (model.support_verbosity && (settings.model_verbosity ?? model.default_verbosity)) || undefined;
  const format = schema && { type: "json_schema", name: "codex_output_schema", strict: true, schema };
  return verbosity || format ? { verbosity, format } : undefined;
}

/** The instructions are the first message, and the lite form puts the tools before them. The plain form has neither. */
function conversationFields(prompt: Prompt, history: object[], config: Config): object {
  const { model, instructions } = prompt;
  const tools = toolDefinitions(prompt);
  if (model.unlisted) return { instructions, input: history, tools };
  const idOf = (content: unknown) => Bun.randomUUIDv5(sessionIdOf(prompt) + JSON.stringify(content), "oid");
  const content = [textPart(instructions)];
  const input = [{ type: "message", id: `msg_${idOf(content)}`, role: "developer", content }, ...history];
  if (!model.use_responses_lite) return { input, tools: [...tools, ...hostedSearchTool(prompt, config)] };
  return { input: [{ type: "additional_tools", id: `at_${idOf(tools)}`, role: "developer", tools }, ...input] };
}

function responsesBody(given: Prompt, config: Config): object {
  const prompt = given.model.unlisted ? plainPrompt(given) : given;
  const { model } = prompt;
  const acceptable = pairSearches(pairCalls(dropStrandedReasoning(prompt.history.flatMap(withoutProviderData))));
  const history: object[] = acceptable.map((item) => mapParts(item, (part) => partFor(part, model)));
  if (prompt.purpose === "remoteCompaction") history.push({ type: "compaction_trigger" });
  return {
    model: model.slug,
    ...conversationFields(prompt, history, config),
    tool_choice: "auto",
    parallel_tool_calls: !model.use_responses_lite && prompt.tools.length > 0,
    reasoning: reasoningOptions(model, config),
    store: false,
    stream: true,
    include: ["reasoning.encrypted_content"],
    service_tier: serviceTier(model, config),
    prompt_cache_key: sessionIdOf(prompt),
    text: textOptions(prompt, config),
    client_metadata: {
      session_id: sessionIdOf(prompt),
      thread_id: prompt.threadId,
      turn_id: prompt.turnId,
      ...turnMetadata(prompt),
    },
  };
}

export const responses: Wire = {
  path: "responses",
  headers: codexHeaders,
  body: responsesBody,
  read: readResponses,
};
