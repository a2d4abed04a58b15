// Vim's commands that are one key and a count.
import type { Action } from "../../keys/actions.ts";
import { after, lineEnd } from "../positions.ts";
import { firstNonBlank, lineBelow, MOTIONS, type Span, spanTo } from "./motions.ts";
import type { Mode, Operator, VimState } from "./state.ts";

type Command = (vim: VimState, count: number) => void;

/** The selection, or else from the cursor as far as the motion leads. */
export function spanOf({ selection, buffer: { text, cursor } }: VimState, motion: string, count: number): Span {
  const target =
    motion === "lines"
      ? ({ at: lineBelow(text, cursor, count - 1), extent: "lines" } as const)
      : MOTIONS[motion]?.(text, cursor, count);
  return selection ?? spanTo(text, cursor, target ?? { at: cursor, extent: "exclusive" });
}

function operate(operator: Operator, motion: string): Command {
  return (vim, count) => vim.operate(operator, spanOf(vim, motion, count));
}

function insertAt(place: (text: string, cursor: number) => number): Command {
  return (vim, count) => {
    vim.enter("Insert", place(vim.buffer.text, vim.buffer.cursor));
    vim.copies.count = count;
  };
}

function select(mode: Mode): Command {
  return (vim) => {
    if (vim.selection) vim.mode = vim.mode === mode ? "Normal" : mode;
    else vim.enter(mode);
  };
}

function times(step: (vim: VimState) => void): Command {
  return (vim, count) => {
    vim.enter("Normal");
    for (let done = 0; done < count; done++) step(vim);
  };
}

export const COMMANDS: Partial<Record<Action<"vim_normal">, Command>> = {
  enter_insert: insertAt((_, cursor) => cursor),
  append_after_cursor: insertAt((text, cursor) => Math.min(after(text, cursor), lineEnd(text, cursor))),
  append_line_end: insertAt(lineEnd),
  insert_line_start: insertAt(firstNonBlank),
  open_line_below(vim, count) {
    if (vim.selection) [vim.anchor, vim.buffer.cursor] = [vim.buffer.cursor, vim.anchor];
    else vim.openLine(true, count);
  },
  open_line_above: (vim, count) => vim.openLine(false, count),
  enter_replace_mode: (vim) => vim.enter("Replace"),
  enter_visual: select("Visual"),
  enter_visual_line: select("Visual Line"),
  cancel_operator: (vim) => vim.enter("Normal"),
  delete_char: operate("delete", "right"),
  delete_char_before: operate("delete", "left"),
  delete_to_line_end: operate("delete", "line_end"),
  change_to_line_end: operate("change", "line_end"),
  substitute_char: operate("change", "right"),
  substitute_line: operate("change", "lines"),
  yank_line: operate("yank", "lines"),
  toggle_case(vim, count) {
    const { selection } = vim;
    const span = spanOf(vim, "right", count);
    vim.operate("toggle_case", span);
    if (!selection) vim.buffer.cursor = span.to;
  },
  join_lines(vim, count) {
    const { from, to } = spanOf(vim, "lines", count);
    vim.enter("Normal", vim.selection ? from : vim.buffer.cursor);
    vim.joinLines(Math.max(1, vim.buffer.text.slice(from, to).split("\n").length - 1));
  },
  paste_after: (vim, count) => vim.paste(true, count),
  paste_before: (vim, count) => vim.paste(false, count),
  undo: times((vim) => vim.buffer.undo()),
  redo: times((vim) => vim.buffer.redo()),
};
