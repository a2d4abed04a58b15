// Tells a model which other models its sub-agents can use.
import type { ModelInfo } from "../../model/catalog/catalog.ts";
import { jsonTool, type Tool } from "../tool.ts";

function describe({ slug, context_window, supported_reasoning_levels, default_reasoning_level }: ModelInfo): string {
  const efforts = supported_reasoning_levels.map(({ effort }) =>
    effort === default_reasoning_level ? `${effort} (default)` : effort,
  );
  return `- ${slug}: a context of ${context_window} tokens; efforts ${efforts.join(", ") || "unknown"}`;
}

export const listAgentModelsTool = (catalog: ModelInfo[]): Tool =>
  jsonTool({
    name: "list_agent_models",
    description: "Lists the models and efforts that spawn_agent takes.",
    isDirect: true,
    parameters: {},
    async run() {
      const lines = catalog.filter(({ visibility }) => visibility === "list").map(describe);
      return { output: ["A sub-agent uses your model unless you name one of these.", ...lines].join("\n") };
    },
  });
