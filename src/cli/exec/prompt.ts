// Where a headless run's prompt comes from: an argument, stdin, or both.
import { isTerminal, readStdin, STDIN } from "../../exec/stdio.ts";
import { decodeUtf8 } from "../../host/documents.ts";
import { UserError } from "../../host/errors.ts";
import { decodeText } from "../../host/files.ts";

export async function readPrompt(given: string | undefined): Promise<string> {
  if (given === undefined && isTerminal(STDIN)) throw new UserError("Give a prompt, as an argument or on stdin.");
  const isGiven = given !== undefined && given !== "-";
  const prompt = isGiven ? given : decodeUtf8(await readStdin("Waiting for the prompt on stdin..."), "The prompt");
  if (!prompt.trim()) throw new UserError("The prompt is empty. Give one as an argument or on stdin.");
  return prompt;
}

export async function withPipedInput(given: string | undefined): Promise<string | undefined> {
  if (given === undefined || given === "-" || isTerminal(STDIN)) return given;
  const waiting = "Waiting for stdin to close, to add it to the prompt. Add </dev/null to skip that.";
  // A log or a diff may mix encodings, and is of use to the model all the same.
  const piped = decodeText(await readStdin(waiting));
  return piped.trim() ? `${given}\n\n<stdin>\n${piped.replace(/\r?\n$/, "")}\n</stdin>` : given;
}
