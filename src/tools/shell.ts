// The exec_command and write_stdin tools.

import { resolve } from "node:path";
import * as v from "valibot";
import type { Config } from "../config/config.ts";
import { UserError } from "../host/errors.ts";
import { isFolder } from "../host/files.ts";
import { patchInPowerShell, patchInScript } from "../patch/shell-form.ts";
import type { Flavour } from "../sandbox/rules/dialect.ts";
import { type Reading, type Session, WHOLE_OUTPUT_MB } from "../shell/session.ts";
import { terminalText } from "../shell/terminal-text.ts";
import type { Shells } from "../shell/terminals.ts";
import { EDIT_NAMES, patchAction } from "./apply-patch.ts";
import execCommandDescription from "./descriptions/exec-command.md" with { type: "text" };
import gitBashNotes from "./descriptions/git-bash.md" with { type: "text" };
import powerShellNotes from "./descriptions/powershell.md" with { type: "text" };
import type { ToolResult } from "./outcome.ts";
import {
  type CallContext,
  described,
  type HookView,
  jsonTool,
  rewrittenCommand,
  type Tool,
  type Wait,
} from "./tool.ts";
import { BYTES_PER_TOKEN, estimateTokens } from "./truncate.ts";

const SHORTEST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 30_000;
const SHORTEST_POLL_MS = 5000;

const RETURNS = `{ output: string; exit_code?: number; session_id?: number /* while it runs */; wall_time_seconds: number; original_token_count: number; chunk_id: string }`;

const maxOutputTokens = v.optional(
  described(v.number(), "Cuts the middle out of longer output. Default 10000; a script gets all of it."),
);

type Progress = { output: string; original_token_count: number; exit_code?: number; session_id?: number };

function present(progress: Progress, startedAt: number): ToolResult {
  const seconds = (performance.now() - startedAt) / 1000;
  const value = {
    chunk_id: crypto.randomUUID().slice(0, 6),
    wall_time_seconds: Number(seconds.toFixed(4)),
    ...progress,
  };
  const lines = [
    `Chunk ID: ${value.chunk_id}`,
    `Wall time: ${seconds.toFixed(4)} seconds`,
    value.exit_code === undefined
      ? `Process running with session ID ${value.session_id}`
      : `Process exited with code ${value.exit_code}`,
    `Original token count: ${value.original_token_count}`,
    "Output:",
    value.output,
  ];
  return { output: lines.join("\n"), value, forHooks: { response: value.output } };
}

const clamp = (value: number, least: number, most: number): number => Math.min(Math.max(value, least), most);

/** A script may write the output back to a file, so it gets all of it unless it has asked for less. */
function wholeOutput({ text, isCut, exitCode }: Reading, session: Session): string {
  if (!isCut) return text;
  const state = exitCode === undefined ? `still runs as session ${session.id}` : `exited with code ${exitCode}`;
  throw new UserError(
    `The command ${state}, but printed over ${WHOLE_OUTPUT_MB} MB, which is the most that a script can take. ` +
      "Send the output to a file, or set max_output_tokens to get its head and tail.",
  );
}

function outputOf(reading: Reading, session: Session, maxTokens: number | undefined, context: CallContext): string {
  const { text, isCut } = reading;
  const fitting = { maxTokens, isTerminalOutput: true, lacksMiddle: isCut };
  if (!context.isFromScript) return context.forModel(text, fitting);
  if (maxTokens === undefined) return wholeOutput(reading, session);
  // Output that is altered always says so, in the line that marks its cut.
  const fits = !isCut && (estimateTokens(text) <= maxTokens || estimateTokens(terminalText(text)) <= maxTokens);
  return fits ? text : context.forModel(text, { ...fitting, limit: maxTokens });
}

async function collect(
  session: Session,
  wait: Omit<Wait, "until">,
  maxTokens: number | undefined,
  context: CallContext,
): Promise<ToolResult> {
  const startedAt = performance.now();
  await context.wait({ ...wait, until: session.exited });
  const reading = session.take();
  const { totalBytes, exitCode } = reading;
  if (exitCode === undefined && !context.signal.aborted) session.isInBackground = true;
  const tokens = Math.ceil(totalBytes / BYTES_PER_TOKEN);
  const output = outputOf(reading, session, maxTokens, context);
  const state = exitCode === undefined ? { session_id: session.id } : { exit_code: exitCode };
  const forHooks = { response: output, sessionId: session.id, isRunning: exitCode === undefined };
  return { ...present({ ...state, original_token_count: tokens, output }, startedAt), forHooks };
}

const SHELL_NOTES: Partial<Record<Flavour, string>> = { "git-bash": gitBashNotes, powershell: powerShellNotes };

/** Hooks know the shell as `Bash`. A patch must not slip past a guard on edits by being sent as a command. */
function commandForHooks(input: unknown): HookView {
  if (!v.is(v.looseObject({ cmd: v.string() }), input)) return { names: ["exec_command"], input };
  const isPatch = patchInScript(input.cmd) ?? patchInPowerShell(input.cmd);
  const rewrite = (updated: unknown) => ({ ...input, cmd: rewrittenCommand(updated) });
  return { names: ["Bash", ...(isPatch ? EDIT_NAMES : [])], input: { command: input.cmd }, rewrite };
}

/** Typed text is a command too. It may as well be the answer to a question, which a rewrite would spoil. */
function typingForHooks(input: unknown): HookView {
  const isTyping = v.is(v.object({ chars: v.pipe(v.string(), v.nonEmpty()) }), input);
  return isTyping
    ? { names: ["Bash", "write_stdin"], input: { command: input.chars } }
    : { names: ["write_stdin"], input };
}

export const execCommandTool = (config: Config, shells: Shells, flavour: Flavour): Tool =>
  jsonTool({
    name: "exec_command",
    description: `${execCommandDescription.trim()}\n\n${SHELL_NOTES[flavour] ?? ""}`.trim(),
    hookView: commandForHooks,
    returns: RETURNS,
    parameters: {
      cmd: described(v.string(), "The script to run."),
      workdir: v.optional(described(v.string(), "Where to run it. Default: the working directory.")),
      shell: v.optional(described(v.string(), "Another shell than the user's.")),
      login: v.optional(described(v.boolean(), "Use the login shell's environment. Default true.")),
      tty: v.optional(described(v.boolean(), "Give it a terminal, which it needs to take input. Default false.")),
      yield_time_ms: v.optional(described(v.number(), "How long to wait for it to end: 250 to 30000. Default 10000.")),
      max_output_tokens: maxOutputTokens,
      sandbox_permissions: v.optional(
        described(
          v.picklist(["use_default", "require_escalated"]),
          "require_escalated asks to run outside the sandbox.",
        ),
      ),
      justification: v.optional(described(v.string(), "With require_escalated: one short question for the user.")),
      prefix_rule: v.optional(
        described(
          v.array(v.string()),
          'With require_escalated: a narrow prefix to allow for good, as ["npm", "test"].',
        ),
      ),
    },
    async run(input, context) {
      const cwd = resolve(config.cwd, shells.pathOf(input.workdir ?? "."));
      if (!isFolder(cwd)) throw new UserError(`The workdir ${cwd} is not a folder.`);
      if (input.tty && !config.features.unified_exec_tty) throw new UserError("Terminals are off: leave out tty.");

      const isPowerShell = shells.shellFor(input).flavour === "powershell";
      const inline = (isPowerShell ? patchInPowerShell : patchInScript)(input.cmd);
      if (inline) {
        const startedAt = performance.now();
        return patchAction(inline.patch, resolve(cwd, shells.pathOf(inline.workdir ?? ".")), shells, (output) =>
          present({ exit_code: 0, original_token_count: estimateTokens(output), output }, startedAt),
        );
      }
      const ms = clamp(input.yield_time_ms ?? 10_000, SHORTEST_WAIT_MS, LONGEST_WAIT_MS);
      return {
        does: "runCommand",
        command: { script: input.cmd, cwd, shell: input.shell, login: input.login, tty: input.tty ?? false },
        escalate: input.sandbox_permissions === "require_escalated",
        justification: input.justification,
        prefixRule: input.prefix_rule,
        finish: (session) => collect(session, { ms, isNewWork: true }, input.max_output_tokens, context),
      };
    },
  });

export const writeStdinTool = (config: Config, shells: Shells): Tool =>
  jsonTool({
    name: "write_stdin",
    hookView: typingForHooks,
    description:
      "Types into a running session, or waits on it, and returns the output that is new since your last look. It returns as soon as the command ends, so to wait for that, make one call with yield_time_ms 300000.",
    returns: RETURNS,
    parameters: {
      session_id: described(v.number(), "From exec_command."),
      chars: v.optional(described(v.string(), "What to type; \\u0003 is Ctrl+C. Leave it out to wait.")),
      yield_time_ms: v.optional(
        described(v.number(), "The longest wait: 250 to 30000 after typing, else 5000 to 300000. Default: the least."),
      ),
      max_output_tokens: maxOutputTokens,
    },
    async run({ session_id: id, chars, yield_time_ms: wanted = 0, max_output_tokens: maxTokens }, context) {
      const session = shells.session(id);
      if (!session) throw new UserError(`There is no session ${id}. It has ended, or belonged to an earlier run.`);
      const ms = chars
        ? clamp(wanted, SHORTEST_WAIT_MS, LONGEST_WAIT_MS)
        : clamp(wanted, SHORTEST_POLL_MS, config.settings.background_terminal_max_timeout);
      const finish = () => collect(session, { ms, isNewWork: !!chars }, maxTokens, context);
      return { does: "useSession", session, chars, finish };
    },
  });
