// The table of tools, and which of them a model is offered.

import type { Config } from "../config/config.ts";
import type { ModelInfo } from "../model/catalog/catalog.ts";
import { TOOL_SEARCH } from "../model/tool-search.ts";
import { searchesByTool } from "../model/web-search.ts";
import type { Flavour } from "../sandbox/rules/dialect.ts";
import { collaborationTools } from "./agents/collaboration.ts";
import { teamVersion } from "./agents/contracts.ts";
import { createGoalTool, getGoalTool, updateGoalTool } from "./agents/goals.ts";
import { multiAgentTools } from "./agents/multi-agent.ts";
import { applyPatchTool } from "./apply-patch.ts";
import { currentTimeTool, sleepTool } from "./clock.ts";
import type { CodeMode } from "./code-mode/code-mode.ts";
import { requestPermissionsTool } from "./request-permissions.ts";
import { askInPassingTool, requestUserInputTool } from "./request-user-input.ts";
import { execCommandTool, writeStdinTool } from "./shell.ts";
import type { Tool } from "./tool.ts";
import { updatePlanTool } from "./update-plan.ts";
import { viewImageTool } from "./view-image.ts";
import { webSearchTool } from "./web-search.ts";

interface Entry {
  tool: Tool;
  when?(config: Config, model: ModelInfo, canAsk: boolean): boolean;
  /** The model calls it directly even in Code Mode. */
  direct?: boolean;
}

const asksInPassing = ({ features }: Config, model: ModelInfo): boolean =>
  features.send_message_to_user_async && model.experimental_supported_tools.includes("send_user_message_async");
const hasClock = (model: ModelInfo): boolean => model.experimental_supported_tools.includes("clock");

const tableFor = (shell: Flavour): Entry[] => [
  { tool: execCommandTool(shell), when: ({ features }) => features.shell_tool },
  { tool: writeStdinTool, when: ({ features }) => features.shell_tool },
  { tool: applyPatchTool },
  {
    tool: viewImageTool,
    when: ({ features }, model) => features.view_image && model.input_modalities.includes("image"),
  },
  { tool: webSearchTool, when: searchesByTool },
  { tool: updatePlanTool, when: ({ settings }) => settings.tools.update_plan.enabled },
  {
    tool: requestUserInputTool,
    when: ({ settings }, _model, canAsk) => canAsk && settings.tools.experimental_request_user_input.enabled,
    direct: true,
  },
  { tool: requestPermissionsTool, when: ({ features }) => features.request_permissions_tool },
  { tool: askInPassingTool, when: asksInPassing, direct: true },
  { tool: createGoalTool, when: ({ features }, model) => features.goals && !model.unlisted },
  { tool: getGoalTool, when: ({ features }, model) => features.goals && !model.unlisted },
  { tool: updateGoalTool, when: ({ features }) => features.goals },
  { tool: currentTimeTool, when: (_, model) => hasClock(model) },
  { tool: sleepTool, when: ({ features }, model) => features.sleep_tool && hasClock(model), direct: true },
];

function teamEntries(config: Config, model: ModelInfo): Entry[] {
  const version = teamVersion(config, model);
  const tools = version === "v2" ? collaborationTools(config.roles.length > 0) : version ? multiAgentTools() : [];
  return tools.map((tool) => ({ tool, direct: true }));
}

export interface Toolset {
  /** What the model is told of. */
  offered: Tool[];
  /** What it may call. A model that calls a script's tool directly is obeyed too. */
  callable: Tool[];
  usesCodeMode: boolean;
}

/** Either the search or the tools that it would find. */
function offeredOf(mcp: Tool[], { settings }: Config, model: ModelInfo): Tool[] {
  const searches = model.supports_search_tool && settings.model_providers[settings.model_provider]?.wire_api !== "chat";
  return mcp.filter((tool) => (searches ? !tool.deferred : tool.deferred || tool.name !== TOOL_SEARCH));
}

export function chooseTools(
  config: Config,
  model: ModelInfo,
  codeMode: CodeMode,
  canAsk: boolean,
  shell: Flavour,
  mcp: Tool[],
): Toolset {
  const entries = tableFor(shell).filter((entry) => entry.when?.(config, model, canAsk) ?? true);
  entries.push(...teamEntries(config, model));
  const all = entries.map((entry) => entry.tool);
  const scriptsOnly = model.tool_mode === "code_mode_only" || config.features.code_mode_only;
  const usesCodeMode = scriptsOnly || model.tool_mode === "code_mode" || config.features.code_mode;
  const direct = entries.filter((entry) => entry.direct).map((entry) => entry.tool);
  const scripting = usesCodeMode ? codeMode.tools([...all.filter((tool) => !direct.includes(tool)), ...mcp]) : [];
  const plain = scriptsOnly ? direct : [...all, ...offeredOf(mcp, config, model)];
  return { offered: [...scripting, ...plain], callable: [...scripting, ...all, ...mcp], usesCodeMode };
}
