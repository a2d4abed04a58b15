// Programs that a front end runs for itself, outside any thread.
import * as v from "valibot";
import { flag, integer, number, positive, text } from "./fields.ts";

const cells = v.pipe(positive, v.maxValue(65_535));
export const TerminalSize = v.object({ cols: cells, rows: cells });

const word = v.pipe(text, v.excludes("\0", "A NUL character cannot be passed to a program"));
export const Argv = v.pipe(v.array(word), v.nonEmpty("Expected a program's name"));
/** Null unsets a variable. */
export const VariableChanges = v.record(
  v.pipe(word, v.regex(/^[^=]+$/, "Expected a variable's name")),
  v.nullable(word),
);
export const TimeoutMs = v.pipe(integer, v.minValue(0), v.maxValue(2 ** 31 - 1));

export type ProgramRequest = v.InferOutput<typeof ProgramRequest>;
export const ProgramRequest = v.object({
  argv: Argv,
  /** The default is the configuration's folder, which is the sandbox's workspace either way. */
  cwd: v.optional(text),
  env: VariableChanges,
  isSandboxed: flag,
  /** With a size, the program runs on a terminal. */
  terminal: v.optional(TerminalSize),
  keepsInputOpen: flag,
  /** Null is no limit. A program that runs out of time is killed, and its status is 124. */
  timeoutMs: v.nullable(TimeoutMs),
  /** What either stream prints past this many bytes is dropped. Null is no limit. */
  outputBytesCap: v.nullable(number),
});

export type OutputChunk = v.InferOutput<typeof OutputChunk>;
export const OutputChunk = v.object({ stream: v.picklist(["stdout", "stderr"]), deltaBase64: text, capReached: flag });
