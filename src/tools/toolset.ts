// The table of tools, and which of them a model is offered.
import type { Config } from "../config/config.ts";
import { hasLittleRoom, type ModelInfo } from "../model/catalog/catalog.ts";
import { TOOL_SEARCH } from "../model/tool-search.ts";
import { searchesByTool } from "../model/web-search.ts";
import { wireAbilities } from "../model/wires/index.ts";
import type { Flavour } from "../sandbox/rules/dialect.ts";
import type { Shells } from "../shell/terminals.ts";
import { collaborationTools } from "./agents/collaboration.ts";
import { type Goals, type Team, teamVersion } from "./agents/contracts.ts";
import { createGoalTool, getGoalTool, updateGoalTool } from "./agents/goals.ts";
import { listAgentModelsTool } from "./agents/list-models.ts";
import { multiAgentTools } from "./agents/multi-agent.ts";
import { applyPatchTool } from "./apply-patch.ts";
import { currentTimeTool, sleepTool } from "./clock.ts";
import type { CodeMode } from "./code-mode/code-mode.ts";
import { type GenerateImage, generateImageTool } from "./generate-image.ts";
import { type RequestPermissions, requestPermissionsTool } from "./request-permissions.ts";
import { type AskUser, requestUserInputAsyncTool, requestUserInputTool } from "./request-user-input.ts";
import { sendMessageToUserTool } from "./send-message-to-user.ts";
import { execCommandTool, writeStdinTool } from "./shell.ts";
import type { Tool } from "./tool.ts";
import { updatePlanTool } from "./update-plan.ts";
import { viewImageTool } from "./view-image.ts";
import { type SearchWeb, webSearchTool } from "./web-search.ts";

/** What the agent offers to the tools. Each tool is made with only the part that it needs. */
interface ToolServices {
  shells: Shells;
  flavour: Flavour;
  catalog: ModelInfo[];
  team(): Promise<Team>;
  goals(): Promise<Goals>;
  searchWeb: SearchWeb;
  /** Images cannot be generated without a ChatGPT plan. */
  generateImage: GenerateImage | undefined;
  requestPermissions: RequestPermissions;
  /** `askUser` is absent where the model may not ask. */
  askUser: AskUser | undefined;
}

export function builtInTools(config: Config, model: ModelInfo, services: ToolServices): Tool[] {
  const { features, settings, cwd } = config;
  const { shells, team, goals, askUser, generateImage } = services;
  const supports = (name: string) => model.experimental_supported_tools.includes(name);
  const asksWithoutWaiting = supports("request_user_input_async") || supports("send_user_message_async");
  const seesImages = model.input_modalities.includes("image");
  const subAgents = teamVersion(config, model);
  return [
    features.shell_tool && execCommandTool(config, shells, services.flavour),
    features.shell_tool && writeStdinTool(config, shells),
    applyPatchTool(cwd, shells),
    features.view_image && seesImages && viewImageTool(cwd, shells),
    features.image_generation &&
      seesImages &&
      !model.unlisted &&
      generateImage &&
      generateImageTool(cwd, shells, generateImage),
    searchesByTool(config, model) && webSearchTool(services.searchWeb, model),
    settings.tools.update_plan.enabled && updatePlanTool,
    settings.tools.experimental_request_user_input.enabled && askUser && requestUserInputTool(askUser),
    features.request_permissions_tool && requestPermissionsTool(cwd, services.requestPermissions),
    features.send_message_to_user_async && asksWithoutWaiting && requestUserInputAsyncTool,
    features.send_message_to_user_async && supports("send_message_to_user_async") && sendMessageToUserTool,
    features.goals && !hasLittleRoom(model) && [createGoalTool(goals), getGoalTool(goals)],
    features.goals && updateGoalTool(goals),
    supports("clock") && currentTimeTool,
    features.sleep_tool && supports("clock") && sleepTool,
    subAgents && !model.unlisted && listAgentModelsTool(services.catalog),
    subAgents === "v2" && collaborationTools(team, config, model),
    subAgents === "v1" && multiAgentTools(team),
  ].flatMap((tools) => tools || []);
}

export interface Toolset {
  /** The tools that the model is told of. */
  offered: Tool[];
  /** The tools that the model may call. A model that calls a script's tool directly is obeyed too. */
  callable: Tool[];
  usesCodeMode: boolean;
}

export const searchesTools = ({ settings }: Config, model: ModelInfo): boolean =>
  model.supports_search_tool && wireAbilities(settings).searchesTools === true;

/** A model is offered either the search or the tools that it would find. */
function offeredOf(mcp: Tool[], config: Config, model: ModelInfo): Tool[] {
  const searches = searchesTools(config, model);
  return mcp.filter((tool) => (searches ? !tool.deferred : tool.deferred || tool.name !== TOOL_SEARCH));
}

export function chooseTools(
  config: Config,
  model: ModelInfo,
  codeMode: CodeMode,
  builtIn: Tool[],
  mcp: Tool[],
): Toolset {
  const scriptsOnly = model.tool_mode === "code_mode_only" || config.features.code_mode_only;
  const usesCodeMode = scriptsOnly || model.tool_mode === "code_mode" || config.features.code_mode;
  const scripting = usesCodeMode ? codeMode.tools([...builtIn, ...mcp].filter((tool) => !tool.isDirect)) : [];
  const listed = mcp.filter((tool) => !tool.isUnlisted);
  const plain = scriptsOnly
    ? [...builtIn, ...listed].filter((tool) => tool.isDirect)
    : [...builtIn, ...offeredOf(listed, config, model)];
  return { offered: [...scripting, ...plain], callable: [...scripting, ...builtIn, ...mcp], usesCodeMode };
}
