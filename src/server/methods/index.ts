// Every method that the server answers.
import type { Methods } from "../method.ts";
import { ACCOUNT_METHODS } from "./account.ts";
import { BACKGROUND_METHODS } from "./background.ts";
import { CONFIG_METHODS } from "./config.ts";
import { GOAL_METHODS } from "./goals.ts";
import { REWIND_METHODS } from "./rewind.ts";
import { SESSION_METHODS } from "./session.ts";
import { STORED_METHODS } from "./stored.ts";
import { THREAD_METHODS } from "./threads.ts";
import { TURN_METHODS } from "./turns.ts";
import { WORKSPACE_METHODS } from "./workspace.ts";

export const METHODS: Methods = {
  ...SESSION_METHODS,
  ...THREAD_METHODS,
  ...STORED_METHODS,
  ...TURN_METHODS,
  ...GOAL_METHODS,
  ...ACCOUNT_METHODS,
  ...CONFIG_METHODS,
  ...WORKSPACE_METHODS,
  ...REWIND_METHODS,
  ...BACKGROUND_METHODS,
};
