import { UserError } from "../host/errors.ts";

/** The sandbox could not start, so nothing of the command ran. The message says why, and how to fix it. */
export class SandboxUnavailable extends UserError {}
