// Turns what the person sent into a message for the model. Bad input fails here, before a turn begins.

import { resolve } from "node:path";
import { UserError } from "../../host/errors.ts";
import { newMessage, textPart } from "../../model/history.ts";
import { loadImage } from "../../model/images.ts";
import type { ContentPart, Message } from "../../protocol/history.ts";
import { withoutIdeContext } from "../../protocol/ide-context.ts";
import type { OutsideOutput, UserInput } from "../../protocol/items.ts";
import { fitsInMessage, TOO_LONG } from "../../protocol/message-limit.ts";

export interface Submission {
  input: UserInput[];
  /** The message's words, without the images. */
  text: string;
  message: Message;
  /** If this is set, it reaches the model in place of the message, which is empty. */
  toolOutput?: OutsideOutput;
  /** This is called once the hooks have let the message through. Until then, no model may see it. */
  onAdmitted?(): void;
}

/** The words that the person typed. A `$name` in the editor's selection names no skill, and is no title. */
export function typedWordsOf(input: UserInput[]): string {
  return wordsOf(withoutIdeContext(input));
}

export const wordsOf = (input: UserInput[]): string =>
  input.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");

/** A message of the person's, as a model is shown it in an excerpt of the thread. */
export function messageLine(input: UserInput[]): string {
  const parts = withoutIdeContext(input).map((part) => (part.type === "text" ? part.text : "[image]"));
  return `User: ${parts.join("\n")}`;
}

export async function readSubmission(input: UserInput[], cwd: string, toolOutput?: OutsideOutput): Promise<Submission> {
  if (toolOutput && input.length > 0)
    throw new UserError("toolOutput cannot be combined with input. Leave input empty.");
  if (!fitsInMessage(input)) throw new UserError(TOO_LONG);
  const parts: ContentPart[] = [];
  let images = 0;
  for (const part of input) {
    if (part.type === "text") {
      parts.push(textPart(part.text));
      continue;
    }
    const image_url = part.type === "image" ? part.url : await loadImage(resolve(cwd, part.path));
    const path = part.type === "localImage" ? ` path=${JSON.stringify(part.path)}` : "";
    const image: ContentPart = { type: "input_image", image_url, detail: "high" };
    parts.push(textPart(`<image name=[Image #${++images}]${path}>`), image, textPart("</image>"));
  }
  if (parts.length === 0 && !toolOutput) throw new UserError("The message is empty.");
  return { input, text: wordsOf(input), message: newMessage("user", parts), toolOutput };
}
