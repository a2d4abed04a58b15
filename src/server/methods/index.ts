// Every method that the server answers.
import type { Methods } from "../method.ts";
import { BACKGROUND_METHODS } from "./background.ts";
import { SESSION_METHODS } from "./session.ts";

export const METHODS: Methods = { ...SESSION_METHODS, ...BACKGROUND_METHODS };
