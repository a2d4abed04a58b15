// What each editor action does to the draft. Up and down depend on the wrapping, and so belong to the composer.
import type { Action } from "../keys/actions.ts";
import type { TextBuffer } from "./buffer.ts";
import { after, before, lineEnd, lineStart, wordLeft, wordRight } from "./positions.ts";

type Motion = (text: string, cursor: number) => number;
type Edit = (buffer: TextBuffer) => void;

/** From a line's edge, these two motions go on to the neighbouring line. */
const toLineStart: Motion = (text, at) => lineStart(text, Math.max(0, at - (text[at - 1] === "\n" ? 1 : 0)));
const toLineEnd: Motion = (text, at) => lineEnd(text, at + (text[at] === "\n" ? 1 : 0));

const span = ({ text, cursor }: TextBuffer, motion: Motion): [number, number] => {
  const to = motion(text, cursor);
  return [Math.min(cursor, to), Math.max(cursor, to)];
};

const move = (motion: Motion): Edit => {
  return (buffer) => {
    buffer.cursor = motion(buffer.text, buffer.cursor);
  };
};
const erase = (motion: Motion): Edit => {
  return (buffer) => buffer.replace(...span(buffer, motion), "");
};
const kill = (motion: Motion): Edit => {
  return (buffer) => buffer.kill(...span(buffer, motion));
};

export const EDITS: Record<Exclude<Action<"editor">, "move_up" | "move_down">, Edit> = {
  insert_newline: (buffer) => buffer.insert("\n"),
  move_left: move(before),
  move_right: move(after),
  move_word_left: move(wordLeft),
  move_word_right: move(wordRight),
  move_line_start: move(lineStart),
  move_line_end: move(lineEnd),
  delete_backward: erase(before),
  delete_forward: erase(after),
  delete_backward_word: kill(wordLeft),
  delete_forward_word: kill(wordRight),
  kill_line_start: kill((text, at) => Math.min(lineStart(text, at), before(text, at))),
  kill_line_end: kill((text, at) => Math.max(lineEnd(text, at), after(text, at))),
  kill_whole_line(buffer) {
    const { text, cursor } = buffer;
    buffer.kill(lineStart(text, cursor), after(text, lineEnd(text, cursor)));
  },
  yank: (buffer) => buffer.insert(buffer.killed),
  undo: (buffer) => buffer.undo(),
  redo: (buffer) => buffer.redo(),
};

/** Ctrl+A and Ctrl+E, pressed again, go on to the next line, as Home and End do not. */
export const CROSS_LINE_EDITS: Record<string, Edit | undefined> = {
  "move_line_start ctrl-a": move(toLineStart),
  "move_line_end ctrl-e": move(toLineEnd),
};
