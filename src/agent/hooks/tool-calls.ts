// Puts a tool call between its PreToolUse and PostToolUse hooks. Hooks know the shell as `Bash`, and take both a script
// and a patch as `{command}`.
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { flatName } from "../../model/wires/plain.ts";
import { patchInPowerShell, patchInScript } from "../../patch/shell-form.ts";
import { Declined, type Tool, type ToolContext, type ToolResult } from "../../tools/tool.ts";
import type { Turn } from "../turn/turn.ts";

export interface HookedCall {
  subjects: string[];
  input: { tool_name: string; tool_input: unknown; tool_use_id: string };
  signal: AbortSignal;
}

const EDITS = ["apply_patch", "Edit", "Write"];
/** Code Mode's own tools. It is the calls inside a script that count. */
const SCRIPTING = ["exec", "wait"];

const Script = v.looseObject({ cmd: v.string() });
const Rewrite = v.object({ command: v.string() });
const Typing = v.object({ chars: v.pipe(v.string(), v.nonEmpty()) });
const Poll = v.object({ session_id: v.number() });
const Progress = v.object({ output: v.string(), session_id: v.optional(v.number()) });

function describe(tool: Tool, input: unknown, { itemId, signal }: ToolContext): HookedCall {
  const name = flatName(tool);
  const call = (subjects: string[], tool_input: unknown): HookedCall => {
    return { subjects, signal, input: { tool_name: subjects[0] ?? name, tool_input, tool_use_id: itemId } };
  };
  if (name === "apply_patch") return call(EDITS, { command: input });
  // What is typed into a shell is a command too.
  if (name === "write_stdin" && v.is(Typing, input)) return call(["Bash", name], { command: input.chars });
  if (name.startsWith("mcp__")) return call([name], input);
  if (name !== "exec_command" || !v.is(Script, input)) return call([tool.name, name], input);
  // A patch must not slip past a guard on edits by being sent as a command.
  const isPatch = patchInScript(input.cmd) ?? patchInPowerShell(input.cmd);
  return call(["Bash", ...(isPatch ? EDITS : [])], { command: input.cmd });
}

function rewritten(name: string, input: unknown, updated: unknown): unknown {
  // Typed text may as well be the answer to a question, which a rewrite meant for commands would spoil.
  if (name === "write_stdin") return input;
  if (name !== "apply_patch" && name !== "exec_command") return updated;
  if (!v.is(Rewrite, updated)) throw new UserError("A hook rewrote this call, but its updatedInput has no command.");
  return v.is(Script, input) ? { ...input, cmd: updated.command } : updated.command;
}

async function review(turn: Turn, call: HookedCall, tool_response: unknown): Promise<void> {
  const { block } = await turn.bench.hooks.fire(turn, "PostToolUse", {
    ...call,
    input: { ...call.input, tool_response },
  });
  if (block) throw new UserError(`The call ran, and a hook answered: ${block}`);
}

export async function runWithHooks(turn: Turn, tool: Tool, given: unknown, context: ToolContext): Promise<ToolResult> {
  const { hooks } = turn.bench;
  const name = flatName(tool);
  if (SCRIPTING.includes(name)) return tool.run(given, context);

  const { block, updatedInput } = await hooks.fire(turn, "PreToolUse", describe(tool, given, context));
  if (block) throw new Declined(`A hook blocked this call: ${block}`);
  const input = updatedInput === undefined ? given : rewritten(name, given, updatedInput);
  const call = describe(tool, input, context);
  hooks.calls.set(context.itemId, call);
  const result = await tool.run(input, context).finally(() => hooks.calls.delete(context.itemId));

  const { value, output } = result;
  if (!["exec_command", "write_stdin"].includes(name) || !v.is(Progress, value)) {
    await review(turn, call, value ?? output);
    return result;
  }
  // A command is reviewed once, by the call that sees it end.
  const session = v.is(Poll, input) ? input.session_id : value.session_id;
  const command = session === undefined ? call : hooks.calls.getOrInsert(session, call);
  if (value.session_id !== undefined) return result;
  if (session !== undefined) hooks.calls.delete(session);
  await review(turn, { ...command, signal: context.signal }, value.output);
  return result;
}
