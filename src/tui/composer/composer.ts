// The input box. Each key goes to the first part that wants it: a search, the popup, vim, an action, the text.

import { messageOf } from "../../host/errors.ts";
import { withoutIdeContext } from "../../protocol/ide-context.ts";
import type { UserInput } from "../../protocol/items.ts";
import { pastedText, strokeOf, typedText } from "../keys/stroke.ts";
import { hints, withBackground } from "../text.ts";
import { style } from "../theme.ts";
import { editInExternalEditor } from "./external-editor.ts";
import { Field } from "./field.ts";
import { type Draft, EMPTY, History } from "./history.ts";
import { HistorySearch } from "./history-search.ts";
import { clipboardImage } from "./images.ts";
import type { ComposerOptions } from "./options.ts";
import { Popup } from "./popup.ts";
import { renderShortcuts } from "./shortcuts.ts";
import { submissionOf } from "./submission.ts";
import { Vim } from "./vim/vim.ts";

export class Composer {
  placeholder = "Ask codEx to do anything";
  private readonly field: Field;
  private readonly history: History;
  private readonly popup: Popup;
  private search: HistorySearch | undefined;
  private vimState: Vim | undefined;
  private showsShortcuts = false;
  private isInWord = false;

  constructor(private readonly options: ComposerOptions) {
    this.history = new History(options.history);
    this.field = new Field(options);
    this.popup = new Popup(this.field, options);
  }

  get isEmpty(): boolean {
    return this.field.isEmpty && !this.search;
  }

  /** The draft, with its pastes written out. */
  get text(): string {
    return this.field.entry.plain;
  }

  private get vim(): Vim | undefined {
    this.vimState = this.options.usesVim()
      ? (this.vimState ?? new Vim(this.field.buffer, this.options.keys))
      : undefined;
    return this.vimState;
  }

  /** The composer's part of the footer: `hint` replaces the usual hints, and `mode` goes on the right. */
  get footer(): { hint: string; mode: string } {
    const { keys } = this.options;
    const closing = this.showsShortcuts ? hints([`${keys.label("composer", "toggle_shortcuts")} / esc`, "close"]) : "";
    const hint = this.search?.hint() ?? (this.vim?.prompt || closing);
    const modes = [this.field.isShell && style.error("Shell mode"), this.vim && style.mode(`Vim: ${this.vim.mode}`)];
    return { hint, mode: modes.filter(Boolean).join("  ") };
  }

  /** Replaces the draft, which stays in the history. The cursor goes to the end. */
  setDraft(input: UserInput[]): void {
    this.replace(EMPTY);
    this.prepend(input);
  }

  /** Puts an unused submission back, above whatever has been typed since. A shell command stays a shell command. */
  restore(input: UserInput[]): void {
    const command = this.field.isEmpty && this.history.shellCommand(input);
    if (command) this.show(command);
    else this.prepend(input);
  }

  /** Returns false for a key that the chat handles: any shortcut, or Esc, Ctrl+C, Ctrl+D or Enter with no effect. */
  handleKey(data: string): boolean {
    const isTyping = typedText(data) !== undefined;
    // An undo takes back a word, or in vim all that one command inserted.
    if (!(this.vim?.isInserting ?? (isTyping && this.isInWord))) this.field.buffer.endUndoStep();
    this.isInWord = isTyping && data !== " ";
    const taken =
      this.handleOverlayKey(data) ||
      this.handlePopupKey(data) ||
      this.handleVimKey(data) ||
      this.handleAction(data) ||
      this.handleEditKey(data);
    this.afterInput();
    return taken;
  }

  click(rows: number, column: number): void {
    this.field.click(rows, column);
    this.afterInput();
  }

  /** Draws the popup or the shortcuts, then the draft between two empty rows. It needs at least three rows. */
  render(width: number, height: number): string[] {
    const { field, search } = this;
    const { text, isShell } = search?.match ?? field;
    const selection = search ? search.found : this.vim?.selection;
    const cursor = search?.match ? (selection?.to ?? 0) : field.buffer.cursor;
    const rows = field.render(width, Math.max(1, Math.floor(height * 0.6) - 2), {
      text,
      isShell,
      cursor,
      selection,
      hasCursor: !search && !this.vim?.prompt,
    });
    if (text === "" && !isShell) rows[0] += style.dim(this.placeholder);
    const room = Math.max(0, height - rows.length - 2);
    const above = this.showsShortcuts ? renderShortcuts(this.options.keys, width) : this.popup.render(width, room);
    return [...above.slice(0, room), ...withBackground(["", ...rows, ""], width)];
  }

  private afterInput(): void {
    this.vim?.clampCursor();
    if (this.search || (this.vim && !this.vim.isInserting)) this.popup.dismiss();
    else this.popup.update();
  }

  private handleOverlayKey(data: string): boolean {
    if (this.search) {
      const outcome = this.search.handleKey(data);
      const { match } = this.search;
      if (outcome) this.search = undefined;
      if (outcome === "accept" && match) this.replace(match);
      return true;
    }
    if (!this.showsShortcuts) return false;
    this.showsShortcuts = false;
    return (
      /^(esc|ctrl-c)$/.test(strokeOf(data) ?? "") || this.options.keys.action("composer", data) === "toggle_shortcuts"
    );
  }

  private handlePopupKey(data: string): boolean {
    const outcome = this.popup.handleKey(data);
    return outcome === "run" ? this.send(false) : outcome === "taken";
  }

  private handleVimKey(data: string): boolean {
    const outcome = this.vim?.handleKey(data);
    if (outcome === "older" || outcome === "newer") this.recall(outcome === "older" ? 1 : -1);
    return outcome !== undefined;
  }

  private handleAction(data: string): boolean {
    const { field, options } = this;
    const stroke = strokeOf(data);
    const action = options.keys.action("composer", data) ?? options.keys.action("global", data);
    if (action === "submit" || action === "queue") return this.send(action === "queue");
    if (action === "toggle_shortcuts" && (field.isEmpty || !typedText(data))) this.showsShortcuts = true;
    else if (action === "history_search_previous") this.startSearch();
    else if (action === "open_external_editor")
      this.runAsync(editInExternalEditor(field, options).then(() => this.vim?.restart()));
    else if (stroke === "ctrl-v" || stroke === "ctrl-alt-v")
      this.runAsync(clipboardImage(options.host).then((image) => field.attach(image)));
    else if (stroke === "ctrl-c" && !field.isEmpty) this.replace(EMPTY);
    else if (stroke === "esc" && field.isShell) field.isShell = field.text !== "";
    else return action === "chord";
    return true;
  }

  private handleEditKey(data: string): boolean {
    const { field, options } = this;
    const pasted = pastedText(data);
    const typed = typedText(data);
    const stroke = strokeOf(data);
    const action = options.keys.action("editor", data);
    if (pasted !== undefined) field.paste(pasted);
    else if (action === "move_up" || action === "move_down") this.recall(action === "move_up" ? 1 : -1);
    else if (options.keys.action("composer", data) === "submit" || (stroke === "ctrl-d" && field.isEmpty)) return false;
    else if (action && action !== "chord") field.edit(action, stroke);
    else if (typed) field.type(typed);
    return Boolean(pasted ?? action ?? typed);
  }

  /** Steps through the history from either end of a recalled draft, and otherwise through the draft's rows. */
  private recall(by: 1 | -1): void {
    const { field, history } = this;
    if (by === 1 && history.needsPage(field)) {
      this.runAsync(history.loadPage().then(() => this.recall(by)));
      return;
    }
    const isAtEdge = field.buffer.cursor === 0 || field.buffer.cursor === field.text.length;
    const draft = isAtEdge || this.vim?.isInserting === false ? history.step(by, field) : undefined;
    if (draft) this.show(draft);
    else if (this.vim?.isInserting !== false) field.moveByRow(by === 1 ? -1 : 1);
  }

  private startSearch(): void {
    this.search = new HistorySearch(this.history, this.options.keys);
    this.runAsync(this.history.loadAll());
  }

  private send(queue: boolean): boolean {
    const { field, options } = this;
    try {
      const submission = submissionOf(field, options.commands());
      if (!submission) return false;
      if (submission.type !== "command" || submission.args) this.runAsync(options.history.append(field.entry.plain));
      this.replace(EMPTY);
      field.buffer.reset();
      options.submit(submission, queue);
    } catch (error) {
      options.showError(messageOf(error));
    }
    return true;
  }

  private prepend(sent: UserInput[]): void {
    const input = withoutIdeContext(sent);
    const { field } = this;
    if (field.isShell) this.replace(EMPTY);
    field.set({ text: [field.attachments.toDraft(input), field.text].filter(Boolean).join("\n"), isShell: false });
    this.vim?.restart(field.text ? "Insert" : undefined);
    this.popup.update();
  }

  /** The replaced draft is kept in the history. */
  private replace(draft: Draft): void {
    if (this.field.text.trim()) this.history.remember(this.field.entry);
    this.show(draft);
  }

  private show(draft: Draft): void {
    this.field.set(draft);
    this.search = undefined;
    this.vim?.restart();
    this.popup.dismiss();
  }

  private runAsync(work: Promise<unknown>): void {
    void work.catch((error) => this.options.showError(messageOf(error))).then(() => this.options.requestRender());
  }
}
