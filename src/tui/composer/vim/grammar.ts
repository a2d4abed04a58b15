// Reads one vim command, `[count] [operator [count]] motion`, and carries it out. Each `yield` waits for a key.
import type { Action, Context } from "../../keys/actions.ts";
import type { Keymap } from "../../keys/keymap.ts";
import { pastedText, strokeOf, typedText } from "../../keys/stroke.ts";
import { before, graphemes } from "../positions.ts";
import { COMMANDS, spanOf } from "./commands.ts";
import { findCharacter, findText, MOTIONS, type Span, spanTo, type Target, trimWordSpan } from "./motions.ts";
import { TEXT_OBJECTS } from "./objects.ts";
import type { Operator, VimState } from "./state.ts";

export type KeyReader<T> = Generator<void, T, string>;

export type Outcome = { repeat: number | undefined } | "older" | "newer" | "unrepeatable" | undefined;

const MAX_COUNT = 9999;
const OPERATORS: Record<string, Operator | undefined> = {
  start_delete_operator: "delete",
  start_change_operator: "change",
  start_yank_operator: "yank",
};

function* readAction<C extends Context>(
  keys: Keymap,
  context: C,
): KeyReader<{ count?: number; action?: Action<C> | Action<"vim_search"> }> {
  for (let count: number | undefined; ; ) {
    const data = yield;
    const digit = typedText(data) ?? "";
    if ((count ? /^\d$/ : /^[1-9]$/).test(digit)) count = Math.min(MAX_COUNT, (count ?? 0) * 10 + Number(digit));
    else {
      const action = keys.action(context, data) ?? keys.action("vim_search", data);
      if (action !== "chord") return { count, action };
    }
  }
}

function* readSearch(vim: VimState, sigil: string): KeyReader<string | undefined> {
  for (vim.typedSearch = sigil; vim.typedSearch; ) {
    const data = yield;
    const typed = vim.typedSearch;
    const stroke = strokeOf(data);
    if (stroke === "enter" || stroke === "esc") vim.typedSearch = "";
    else if (stroke === "backspace") vim.typedSearch = typed.slice(0, before(typed, typed.length));
    else vim.typedSearch += typedText(data) ?? pastedText(data) ?? "";
    if (stroke === "enter") return typed.slice(1) || vim.lastSearch?.query;
  }
  return undefined;
}

function* readMotion(vim: VimState, name: string, count: number | undefined): KeyReader<Target | undefined> {
  const { text, cursor } = vim.buffer;
  if (/^(find|till)_/.test(name)) {
    const character = typedText(yield);
    if (!character) return undefined;
    vim.lastFind = { character, isForward: name.endsWith("forward"), isTill: name.startsWith("till") };
    return findCharacter(text, cursor, vim.lastFind, count);
  }
  if (name.endsWith("_find") && vim.lastFind) {
    const isForward = vim.lastFind.isForward === (name === "repeat_find");
    return findCharacter(text, cursor, { ...vim.lastFind, isForward }, count, true);
  }
  if (name === "forward" || name === "backward") {
    const query = yield* readSearch(vim, name === "forward" ? "/" : "?");
    if (!query) return undefined;
    vim.lastSearch = { query, isForward: name === "forward" };
  } else if (name !== "next" && name !== "previous") return MOTIONS[name]?.(text, cursor, count);
  const { query = "", isForward = true } = vim.lastSearch ?? {};
  return findText(text, cursor, query, isForward !== (name === "previous"));
}

function* readObject(vim: VimState, keys: Keymap, isAround: boolean): KeyReader<Span | undefined> {
  const { action = "" } = yield* readAction(keys, "vim_text_object");
  return TEXT_OBJECTS[action]?.(vim.buffer.text, vim.buffer.cursor, isAround);
}

function* readSpan(vim: VimState, keys: Keymap, operator: Operator, outer?: number): KeyReader<Span | undefined> {
  const { action = "", count: inner } = yield* readAction(keys, "vim_operator");
  const count = outer && inner ? Math.min(MAX_COUNT, outer * inner) : (outer ?? inner);
  if (action === `${operator}_line`) return spanOf(vim, "lines", count ?? 1);
  if (action.startsWith("select_")) return yield* readObject(vim, keys, action.includes("around"));
  const target = yield* readMotion(vim, action.replace("motion_", ""), count);
  const span = target && spanTo(vim.buffer.text, vim.buffer.cursor, target);
  return span && action.endsWith("word_forward") ? trimWordSpan(vim.buffer.text, span, operator === "change") : span;
}

export function* readCommand(vim: VimState, keys: Keymap): KeyReader<Outcome> {
  const { action, count } = yield* readAction(keys, "vim_normal");
  if (!action) return undefined;
  if (action === "repeat_last_change") return { repeat: count };
  const { buffer, selection } = vim;
  const operator = OPERATORS[action];
  const command = COMMANDS[action as Action<"vim_normal">];
  if (operator) {
    const span = selection ?? (yield* readSpan(vim, keys, operator, count));
    if (span) vim.operate(operator, span);
  } else if (selection && (action === "enter_insert" || action === "append_after_cursor")) {
    const span = yield* readObject(vim, keys, action !== "enter_insert");
    if (span && span.from < span.to) {
      vim.anchor = span.from;
      buffer.cursor = before(buffer.text, span.to);
    }
  } else if (action === "replace_char") {
    const character = typedText(yield);
    const span = spanOf(vim, "right", count ?? 1);
    const isLongEnough = selection || [...graphemes(buffer.text.slice(span.from, span.to))].length >= (count ?? 1);
    if (character && isLongEnough) vim.overwrite(span, character);
  } else if (command) command(vim, count ?? 1);
  else {
    const target = yield* readMotion(vim, action.replace("move_", ""), count);
    if (target) vim.move(action.replace("move_", ""), target.at);
    else if (!selection && /^move_(up|down)$/.test(action)) return action === "move_up" ? "older" : "newer";
  }
  return action === "undo" || action === "redo" ? "unrepeatable" : undefined;
}
