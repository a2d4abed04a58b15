// Every method that the server answers: the requests that Codex has in the agent's own shape, and adapters for the rest.

import { REQUESTS, type RequestName } from "../../protocol/requests.ts";
import { forwarded, type Methods } from "../method.ts";
import { ACCOUNT_METHODS } from "./account.ts";
import { BACKGROUND_METHODS } from "./background.ts";
import { CONFIG_METHODS } from "./config.ts";
import { FEATURE_METHODS } from "./features.ts";
import { IMPORT_METHODS } from "./import.ts";
import { MCP_METHODS } from "./mcp.ts";
import { REWIND_METHODS } from "./rewind.ts";
import { SESSION_METHODS } from "./session.ts";
import { STORED_METHODS } from "./stored.ts";
import { THREAD_METHODS } from "./threads.ts";
import { TURN_METHODS } from "./turns.ts";
import { WORKSPACE_METHODS } from "./workspace.ts";

const codexShaped = (Object.keys(REQUESTS) as RequestName[]).filter((name) => REQUESTS[name].isCodexShaped);

export const METHODS: Methods = {
  ...Object.fromEntries(codexShaped.map((name) => [name, forwarded(name)])),
  ...SESSION_METHODS,
  ...THREAD_METHODS,
  ...STORED_METHODS,
  ...TURN_METHODS,
  ...ACCOUNT_METHODS,
  ...CONFIG_METHODS,
  ...FEATURE_METHODS,
  ...MCP_METHODS,
  ...IMPORT_METHODS,
  ...WORKSPACE_METHODS,
  ...REWIND_METHODS,
  ...BACKGROUND_METHODS,
};
