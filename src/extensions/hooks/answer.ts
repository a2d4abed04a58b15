// What a hook's exit status and output mean. Only a clear refusal blocks: anything else that is wrong is an error.
import * as v from "valibot";
import { valueAt } from "../../config/table.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import { keepDigits } from "../../host/exact-numbers.ts";
import { parseJson } from "../../host/files.ts";
import type { HookEvent } from "../../protocol/extensions.ts";
import type { ProgramResult } from "../programs.ts";
import { EVENTS } from "./events.ts";

export interface HookAnswer {
  /** Why what was about to happen must not. */
  block?: string;
  /** Why the turn must end. */
  stop?: string;
  /** Text for the model. */
  context?: string;
  /** Text for the person. */
  message?: string;
  /** The hook grants an approval in the person's place. */
  allows?: boolean;
  updatedInput?: unknown;
}

const BLOCKING_STATUS = 2;
const text = v.nullish(v.string());

const NO_REASON = "It gave no reason.";
const REFUSALS = [
  { key: "decision", value: "block", reason: "reason" },
  {
    key: "hookSpecificOutput.permissionDecision",
    value: "deny",
    reason: "hookSpecificOutput.permissionDecisionReason",
  },
  { key: "hookSpecificOutput.decision.behavior", value: "deny", reason: "hookSpecificOutput.decision.message" },
];

const OutputSchema = v.strictObject({
  continue: v.nullish(v.boolean()),
  stopReason: text,
  systemMessage: text,
  suppressOutput: v.nullish(v.boolean()),
  decision: v.nullish(v.literal("block")),
  reason: text,
  hookSpecificOutput: v.nullish(
    v.strictObject({
      hookEventName: v.string(),
      additionalContext: text,
      permissionDecision: v.nullish(v.picklist(["allow", "deny"])),
      permissionDecisionReason: text,
      updatedInput: v.optional(v.unknown()),
      decision: v.nullish(v.strictObject({ behavior: v.picklist(["allow", "deny"]), message: text })),
    }),
  ),
});

function reasonToBlock(event: HookEvent, reason: string | null | undefined): string {
  if (!EVENTS[event].canBlock) throw new UserError(`it tried to block ${event}, which cannot be blocked.`);
  if (!reason?.trim() && !EVENTS[event].isGuard)
    throw new UserError("it gave no reason for blocking, so nothing was blocked.");
  return reason?.trim() || NO_REASON;
}

/** A guard's "no" holds even if the rest of its answer is wrong or missing. */
function refusalIn(json: unknown): string | undefined {
  const at = (path: string) => valueAt(json, path.split("."));
  const refusal = REFUSALS.find(({ key, value }) => at(key) === value);
  if (!refusal) return undefined;
  const reason = at(refusal.reason);
  return (typeof reason === "string" && reason.trim()) || NO_REASON;
}

function readJsonAnswer(event: HookEvent, json: unknown): HookAnswer {
  const { success, output, issues } = v.safeParse(OutputSchema, json);
  if (!success) throw new UserError(`${v.getDotPath(issues[0])} in its output is unknown, or has a wrong value.`);
  const specific = output.hookSpecificOutput;
  if (specific && specific.hookEventName !== event) throw new UserError(`its hookEventName must be ${event}.`);
  const answer: HookAnswer = {
    stop: output.continue === false ? output.stopReason || NO_REASON : undefined,
    context: (EVENTS[event].takesContext && specific?.additionalContext) || undefined,
    message: output.systemMessage || undefined,
    allows: specific?.decision?.behavior === "allow",
    updatedInput: specific?.permissionDecision === "allow" ? (specific.updatedInput ?? undefined) : undefined,
  };
  if (output.decision) answer.block = reasonToBlock(event, output.reason);
  if (specific?.permissionDecision === "deny") answer.block = reasonToBlock(event, specific.permissionDecisionReason);
  if (specific?.decision?.behavior === "deny") answer.block = specific.decision.message || NO_REASON;
  return answer;
}

export function readAnswer(event: HookEvent, { status, stdout, stderr }: ProgramResult): HookAnswer {
  if (status === BLOCKING_STATUS) return { block: reasonToBlock(event, stderr) };
  if (status !== 0) throw new UserError(`it exited with status ${status}. ${stderr.trim().slice(-500)}`.trim());
  const output = stdout.trim();
  if (!output.startsWith("{")) return EVENTS[event].takesContext === "text" && output ? { context: output } : {};
  const json = parseJson(output, "its output", keepDigits);
  try {
    return readJsonAnswer(event, json);
  } catch (error) {
    const block = EVENTS[event].isGuard && refusalIn(json);
    if (!block) throw error;
    return { block, message: `Its refusal holds, but ${messageOf(error)}` };
  }
}
