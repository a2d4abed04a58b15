// What a command is. Its flags are declared once, for parsing, help and completion.
import type { Host } from "../host/host.ts";

export interface Flag {
  type: "string" | "boolean";
  description: string;
  short?: string;
  /** Another long spelling, left out of the help. */
  alias?: string;
  valueHint?: string;
  choices?: readonly string[];
  /** The flag may be repeated, and its values are collected. */
  multiple?: boolean;
  /** The flag also takes a comma-separated list, and the words after it for as long as they name files. */
  files?: boolean;
}

export type Flags = Record<string, Flag>;

type ValueOf<F extends Flag> = F["type"] extends "boolean"
  ? boolean
  : F extends { multiple: true }
    ? string[]
    : F extends { choices: readonly (infer Choice)[] }
      ? Choice
      : string;

export type FlagValues<F extends Flags> = { [Name in keyof F]?: ValueOf<F[Name]> };

export interface Operand {
  name: string;
  description: string;
  required?: boolean;
  /** The operand takes every remaining word, even one that looks like a flag. */
  rest?: boolean;
  /** The operand takes every remaining word that is not a flag. */
  multiple?: boolean;
}

export interface Invocation<F extends Flags> {
  flags: FlagValues<F>;
  operands: string[];
  host: Host;
}

export interface Subcommand {
  description: string;
  alias?: string;
  hidden?: boolean;
  /** A command's code loads only when it is the one to run. */
  load(): Promise<Command>;
}

export interface Command<F extends Flags = Flags> {
  flags: F;
  operands?: Operand[];
  subcommands?: Record<string, Subcommand>;
  /** Returns the exit status. A command without it only groups its subcommands. */
  run?(invocation: Invocation<F>): Promise<number>;
}

/** A mistake on the command line, which exits 2. */
export class UsageError extends Error {}

/** Gives `run` the types of its flags, then forgets them so that all commands fit in one table. */
export function defineCommand<const F extends Flags>(command: Command<F>): Command {
  return command as Command;
}
