// What the person sends, and how it reads as text again.
import { withoutIdeContext } from "../protocol/ide-context.ts";
import type { UserInput } from "../protocol/items.ts";

export type Submission =
  | { type: "prompt"; input: UserInput[] }
  | { type: "shell"; command: string }
  /** `input` is `args` with the draft's images, for a command that sends it on. */
  | { type: "command"; name: string; args: string; input: UserInput[] };

export const textInput = (text: string): UserInput[] => [{ type: "text", text }];

/** A message as its writer saw it in the composer. */
export function textOf(input: UserInput[]): string {
  const text = withoutIdeContext(input)
    .flatMap((part) => (part.type === "text" ? part.text : []))
    .join("\n");
  const images = input.filter((part) => part.type !== "text").map((_, index) => `[Image #${index + 1}]`);
  return [...images.filter((label) => !text.includes(label)), text].join(" ").trim();
}

export function typedFormOf(submission: Submission): string {
  if (submission.type === "prompt") return textOf(submission.input);
  return submission.type === "shell" ? `!${submission.command}` : `/${submission.name} ${submission.args}`.trim();
}
