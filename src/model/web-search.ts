// Web search in its two forms. In a classic request the provider runs it; a lite model calls a tool, which asks OpenAI.
import type { Config } from "../config/config.ts";
import type { ModelInfo } from "./catalog/catalog.ts";
import type { Prompt } from "./wires/wire.ts";

export function searchPreferences({ settings }: Config): object {
  const { allowed_domains, location, context_size } = settings.tools.web_search;
  return {
    filters: allowed_domains && { allowed_domains },
    user_location: location && { type: "approximate", ...location },
    search_context_size: context_size,
  };
}

/** Returns the search tool of a classic request. A request without other tools, such as for a summary, gets none. */
export function hostedSearchTool({ model, tools }: Prompt, config: Config): object[] {
  const { webSearch } = config;
  if (webSearch === "disabled" || !model.web_search_tool_type || tools.length === 0) return [];
  return [
    {
      type: "web_search",
      external_web_access: webSearch !== "cached",
      indexed_web_access: webSearch === "indexed" || undefined,
      ...searchPreferences(config),
      search_content_types: model.web_search_tool_type === "text_and_image" ? ["text", "image"] : undefined,
    },
  ];
}

export function searchesByTool({ webSearch, settings }: Config, model: ModelInfo): boolean {
  const id = settings.model_provider;
  const isOpenAi = id === "openai" || settings.model_providers[id]?.name === "OpenAI";
  return webSearch !== "disabled" && model.use_responses_lite && isOpenAi;
}
