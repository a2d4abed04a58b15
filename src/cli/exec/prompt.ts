import { isTerminal, readStdin, STDIN } from "../../exec/stdio.ts";
import { UserError } from "../../host/errors.ts";

export async function readPrompt(given: string | undefined): Promise<string> {
  if (given === undefined && isTerminal(STDIN)) throw new UserError("Give a prompt, as an argument or on stdin.");
  const prompt = given === undefined || given === "-" ? await readStdin("Waiting for the prompt on stdin...") : given;
  if (!prompt.trim()) throw new UserError("The prompt is empty. Give one as an argument or on stdin.");
  return prompt;
}

export async function withPipedInput(given: string | undefined): Promise<string | undefined> {
  if (given === undefined || given === "-" || isTerminal(STDIN)) return given;
  const piped = await readStdin("Waiting for stdin to close, to add it to the prompt. Add </dev/null to skip that.");
  return piped.trim() ? `${given}\n\n<stdin>\n${piped.replace(/\r?\n$/, "")}\n</stdin>` : given;
}
