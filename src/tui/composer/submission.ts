// What a draft means when it is sent.

import { UserError } from "../../host/errors.ts";
import type { Submission } from "../input.ts";
import type { Field } from "./field.ts";
import type { CommandName } from "./options.ts";

/** Returns undefined for an empty draft. A path such as `/usr/bin/x`, or a leading space, makes a plain prompt. */
export function submissionOf(
  { text, isShell, attachments }: Pick<Field, "text" | "isShell" | "attachments">,
  commands: Pick<CommandName, "name">[],
): Submission | undefined {
  if (attachments.expand(text).trim() === "") return undefined;
  if (isShell) return { type: "shell", command: attachments.expand(text).trim() };
  const [typed, word] = /^\/([\w-]+)(?:\s+|$)/.exec(text) ?? [];
  if (!typed || !word) return { type: "prompt", input: attachments.toInput(text) };
  const name = word.toLowerCase();
  if (!commands.some((command) => command.name === name)) {
    throw new UserError(`There is no command /${word}. Type / to list them, or start with a space to send it as text.`);
  }
  const rest = text.slice(typed.length);
  return { type: "command", name, args: attachments.expand(rest).trim(), input: attachments.toInput(rest) };
}
