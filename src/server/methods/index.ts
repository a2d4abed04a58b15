// Every method that the server answers: the requests that Codex has in the agent's own shape, and adapters for the rest.

import { REQUESTS, type RequestName } from "../../protocol/requests.ts";
import { forwarded, type Methods } from "../method.ts";
import { ACCOUNT_METHODS } from "./account.ts";
import { BACKGROUND_METHODS } from "./background.ts";
import { CONFIG_METHODS } from "./config.ts";
import { FEATURE_METHODS } from "./features.ts";
import { FILE_METHODS } from "./files.ts";
import { IMPORT_METHODS } from "./import.ts";
import { MCP_METHODS } from "./mcp.ts";
import { ORGANIZING_METHODS } from "./organizing.ts";
import { PLUGIN_METHODS } from "./plugins.ts";
import { PROGRAM_METHODS } from "./programs.ts";
import { PROVIDER_METHODS } from "./providers.ts";
import { REWIND_METHODS } from "./rewind.ts";
import { SEARCH_METHODS } from "./search.ts";
import { SESSION_METHODS } from "./session.ts";
import { STORED_METHODS } from "./stored.ts";
import { THREAD_METHODS } from "./threads.ts";
import { TRANSCRIPT_METHODS } from "./transcript.ts";
import { TURN_METHODS } from "./turns.ts";
import { WORKSPACE_METHODS } from "./workspace.ts";

const codexShaped = (Object.keys(REQUESTS) as RequestName[]).filter((name) => REQUESTS[name].isCodexShaped);

export const METHODS: Methods = {
  ...Object.fromEntries(codexShaped.map((name) => [name, forwarded(name)])),
  ...SESSION_METHODS,
  ...THREAD_METHODS,
  ...STORED_METHODS,
  ...TRANSCRIPT_METHODS,
  ...TURN_METHODS,
  ...ACCOUNT_METHODS,
  ...CONFIG_METHODS,
  ...FEATURE_METHODS,
  ...MCP_METHODS,
  ...IMPORT_METHODS,
  ...WORKSPACE_METHODS,
  ...FILE_METHODS,
  ...ORGANIZING_METHODS,
  ...PLUGIN_METHODS,
  ...PROGRAM_METHODS,
  ...PROVIDER_METHODS,
  ...SEARCH_METHODS,
  ...REWIND_METHODS,
  ...BACKGROUND_METHODS,
};
