// The most that one message may hold.
import type { UserInput } from "./items.ts";

const MAX_CHARACTERS: number = 2 ** 20;
export const TOO_LONG: string = `The message is over ${MAX_CHARACTERS} characters long. Put it in a file, and name the file.`;

export const fitsInMessage = (input: UserInput[]): boolean =>
  input.reduce((sum, part) => sum + (part.type === "text" ? part.text.length : 0), 0) <= MAX_CHARACTERS;
