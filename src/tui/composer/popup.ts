// The list that opens above the draft while the cursor is in a `/command`, an `@file` or a `$skill`.

import { messageOf } from "../../host/errors.ts";
import type { Skill } from "../../protocol/extensions.ts";
import type { FileMatch } from "../../protocol/workspace.ts";
import { strokeOf } from "../keys/stroke.ts";
import { hints, oneLine, pad, selectedRow, truncate, widthOf } from "../text.ts";
import { style } from "../theme.ts";
import { firstShown } from "../views/list.ts";
import type { TextBuffer } from "./buffer.ts";
import type { Field } from "./field.ts";
import type { Range } from "./layout.ts";
import type { CommandName, ComposerOptions } from "./options.ts";
import { matchingSkills, mentionOf } from "./skills.ts";

interface Token extends Range {
  sigil: "/" | "@" | "$";
  query: string;
}

interface Suggestion {
  /** The text that replaces the token. */
  value: string;
  name: string;
  detail: string;
  isPath?: boolean;
}

const MAX_ROWS = 8;
const FIRST_WAIT_MS = 15;
const LONGEST_TOKEN = 300;

function tokenAt({ text, cursor }: TextBuffer): Token | undefined {
  const command = /^\/([\w-]*)(?=\s|$)/.exec(text);
  if (command && cursor > 0 && cursor <= command[0].length) {
    return { sigil: "/", query: command[1] ?? "", from: 0, to: command[0].length };
  }
  const head = /(?<=^|\s)[@$]\S*$/.exec(text.slice(Math.max(0, cursor - LONGEST_TOKEN), cursor))?.[0];
  if (!head) return undefined;
  const tail = /^\S*/.exec(text.slice(cursor, cursor + LONGEST_TOKEN))?.[0] ?? "";
  const sigil = head.startsWith("@") ? "@" : "$";
  return { sigil, query: head.slice(1) + tail, from: cursor - head.length, to: cursor + tail.length };
}

function matchingCommands(commands: CommandName[], query: string): Suggestion[] {
  const exact = commands.filter(({ name }) => name === query);
  const longer = commands.filter(({ name, hidden }) => !hidden && name !== query && name.startsWith(query));
  return [...exact, ...longer].map(({ name, description }) => ({
    value: `/${name}`,
    name: `/${name}`,
    detail: description,
  }));
}

function fileSuggestion({ path, isFolder }: FileMatch): Suggestion {
  const start = path.lastIndexOf("/") + 1;
  return { value: path, name: path.slice(start) + (isFolder ? "/" : ""), detail: path.slice(0, start), isPath: true };
}

function skillSuggestions(skills: Skill[], query: string): Suggestion[] {
  return matchingSkills(skills, query).map((skill) => {
    return { value: mentionOf(skill, skills), name: `$${skill.name}`, detail: skill.description };
  });
}

export class Popup {
  private token: Token | undefined;
  private suggestions: Suggestion[] = [];
  private index = 0;
  private first = 0;
  private status = "";
  /** The token for which the popup stays closed. */
  private dismissed: Token | undefined;
  /** The skills, which are requested once each time that the popup opens. */
  private skills: Promise<Skill[]> | undefined;

  constructor(
    private readonly field: Field,
    private readonly options: ComposerOptions,
  ) {}

  /** Opens, updates or closes the popup to match the token at the cursor. */
  update(): void {
    const { buffer, isShell } = this.field;
    const found = tokenAt(buffer);
    if (!Bun.deepEquals(found, this.dismissed)) this.dismissed = undefined;
    const token = this.dismissed || (isShell && found?.sigil !== "@") ? undefined : found;
    if (Bun.deepEquals(token, this.token)) return;
    // The last query's files stay up until the next arrive, so the list does not flicker.
    if (token?.sigil !== "@" || this.token?.sigil !== "@") this.setSuggestions([], "searching…");
    this.token = token;
    if (!token) this.skills = undefined;
    if (token?.sigil === "/") this.setSuggestions(matchingCommands(this.options.commands(), token.query.toLowerCase()));
    else if (token) void this.search(token);
  }

  dismiss(): void {
    this.dismissed = tokenAt(this.field.buffer);
    this.token = undefined;
  }

  /** `run` says that the draft now holds a command that is to be sent. */
  handleKey(data: string): "taken" | "run" | undefined {
    const { token, field, suggestions } = this;
    if (!token || !this.isOpen) return undefined;
    const stroke = strokeOf(data);
    const action = this.options.keys.action("editor", data);
    const selected = suggestions[this.index];
    if (stroke === "esc") this.dismiss();
    else if (selected && (action === "move_up" || action === "move_down")) {
      this.index = (this.index + (action === "move_up" ? suggestions.length - 1 : 1)) % suggestions.length;
    } else if (selected && (stroke === "tab" || stroke === "enter")) {
      field.buffer.replace(token.from, token.to + (field.text[token.to] === " " ? 1 : 0), "");
      if (selected.isPath) field.mention(selected.value);
      else field.buffer.insert(`${selected.value} `);
      if (token.sigil === "/" && stroke === "enter") return "run";
    } else return undefined;
    return "taken";
  }

  render(width: number, height: number): string[] {
    if (!this.token || !this.isOpen) return [];
    const help =
      this.token.sigil !== "/" ? [`  ${hints(["enter/tab", "insert"], ["esc", "close"], ["↑/↓", "select"])}`] : [];
    if (this.suggestions.length === 0) return [`  ${style.dim(oneLine(this.status))}`, ...help];
    const count = Math.max(1, Math.min(MAX_ROWS, height - help.length));
    this.first = firstShown(this.first, this.index, count);
    const column = Math.min(width / 2, Math.max(...this.suggestions.map(({ name }) => widthOf(oneLine(name))))) + 2;
    const rows = this.suggestions.slice(this.first, this.first + count).map(({ name, detail }, offset) => {
      const label = pad(`${oneLine(name)}  `, Math.floor(column));
      if (this.first + offset !== this.index) return `  ${label}${style.dim(oneLine(detail))}`;
      return selectedRow(`› ${label}${oneLine(detail)}`, width);
    });
    return [...rows, ...help].map((row) => truncate(row, width));
  }

  /** A `$` is as likely to begin a price or a variable, so it opens nothing unless a skill matches. */
  private get isOpen(): boolean {
    return this.token?.sigil !== "$" || this.suggestions.length > 0;
  }

  private setSuggestions(suggestions: Suggestion[], status = "no matches"): void {
    Object.assign(this, { suggestions, status, index: 0, first: 0 });
  }

  /** A large folder is searched again and again as it is listed, each time after a longer wait. */
  private async search(token: Token, waitMs = FIRST_WAIT_MS): Promise<void> {
    const { options } = this;
    this.skills ??= this.field.isShell ? Promise.resolve([]) : options.enabledSkills().catch(() => []);
    const searching = token.sigil === "@" ? options.searchFiles(token.query, waitMs).catch(messageOf) : undefined;
    const [found = { matches: [], isPartial: false }, skills] = await Promise.all([searching, this.skills]);
    if (this.token !== token) return;
    if (typeof found === "string") this.setSuggestions([], found);
    else {
      const chosen = waitMs > FIRST_WAIT_MS && this.index > 0 ? this.suggestions[this.index]?.value : undefined;
      const suggestions = [...found.matches.map(fileSuggestion), ...skillSuggestions(skills, token.query)];
      this.setSuggestions(suggestions, found.isPartial ? "searching…" : undefined);
      this.index = Math.max(
        0,
        suggestions.findIndex(({ value }) => value === chosen),
      );
      if (found.isPartial) void this.search(token, waitMs + FIRST_WAIT_MS);
    }
    options.requestRender();
  }
}
