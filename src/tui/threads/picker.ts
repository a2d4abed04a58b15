// Picks a stored thread. Pages are asked for as the cursor nears their end, and a new search drops the old one's.

import { setImmediate as pause } from "node:timers/promises";
import { messageOf, UserError } from "../../host/errors.ts";
import type { ThreadQuery, ThreadSummary } from "../../protocol/threads.ts";
import { strokeOf, typedText } from "../keys/stroke.ts";
import { save } from "../settings.ts";
import { hints, oneLine, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import type { Screen, View } from "../ui.ts";
import { clampIndex, listStep } from "../views/list.ts";
import { showPager } from "../views/pager.ts";
import { TextField } from "../views/text-input.ts";
import { dialogueRows, threadRows, titleOf } from "./rows.ts";

const FILTERS = {
  everywhere: ["This folder", "All"],
  archived: ["Active", "Archived"],
  byCreation: ["Updated", "Created"],
};
type Filter = keyof typeof FILTERS;
const FILTER_NAMES = Object.keys(FILTERS) as Filter[];
const READ_AHEAD = 100;

interface Results {
  query: ThreadQuery;
  threads: ThreadSummary[];
  /** The cursor is null after the last page. */
  cursor?: string | null;
  isLoading?: boolean;
}

export class Picker implements View {
  readonly fullScreen = true;
  private readonly field = new TextField({ placeholder: "Type to search" });
  private readonly filters: Record<Filter, boolean>;
  private focus = 0;
  private results: Results = { query: {}, threads: [] };
  private index = 0;
  private first = 0;
  private shown = 1;
  private expanded = false;
  private problem = "";

  constructor(
    private readonly screen: Screen,
    private readonly options: { title: string; cwd: string; everywhere: boolean; openThread?: string },
    private readonly close: (thread?: ThreadSummary) => void,
  ) {
    this.filters = { everywhere: options.everywhere, archived: false, byCreation: false };
    this.search();
  }

  scroll(rows: number): void {
    this.index = clampIndex(this.results.threads.length, this.index + rows);
    this.attempt(this.load(this.results));
  }

  handleInput(data: string): void {
    const thread = this.results.threads[this.index];
    const keys: Record<string, () => unknown> = {
      move_left: () => this.flipFilter(),
      move_right: () => this.flipFilter(),
      accept: () => thread && this.close(thread),
      cancel: () => this.close(),
      tab: () => this.moveFocus(1),
      "shift-tab": () => this.moveFocus(-1),
      "ctrl-e": () => (this.expanded = !this.expanded),
      "ctrl-o": () => this.attempt(this.flipDensity()),
      "ctrl-t": () => thread && this.attempt(this.preview(thread)),
      "ctrl-a": () => thread && this.attempt(this.toggleArchived(thread)),
    };
    this.problem = "";
    // Letters are for the search, even those that move in other lists.
    const action = typedText(data) ? undefined : (this.screen.keymap.action("list", data) ?? strokeOf(data));
    const act = keys[action ?? ""];
    const step = listStep(action, this.shown);
    if (step) this.scroll(step);
    else if (act) act();
    else this.field.handleInput(data);
    if (this.field.value !== this.results.query.searchTerm) this.search();
  }

  render(width: number, height: number): string[] {
    const { keymap } = this.screen;
    const filters = FILTER_NAMES.map((name, index) => {
      const chosen = (text: string) => (index === this.focus ? style.accent : style.bold)(`[${text}]`);
      return FILTERS[name]
        .map((text, side) => (side === Number(this.filters[name]) ? chosen(text) : style.dim(text)))
        .join(" ");
    });
    const head = [
      `  ${style.bold(this.options.title)}`,
      ...wrapAfter("  ", filters.join("   "), width),
      "",
      `› ${this.field.render(width - 4)}`,
      "",
    ];
    const keys = hints(
      [keymap.label("list", "accept"), "open"],
      [keymap.label("list", "cancel"), "back"],
      ["tab ←/→", "filter"],
      ["ctrl+e", "details"],
      ["ctrl+t", "preview"],
      ["ctrl+o", "density"],
      ["ctrl+a", this.filters.archived ? "unarchive" : "archive"],
    );
    const foot = [...wrapAfter("  ", style.error(oneLine(this.problem)), width), ...wrapAfter("  ", keys, width)];
    const room = Math.max(1, height - head.length - foot.length);
    const list = this.renderList(width, room);
    return [...head, ...Array.from({ length: room }, (_, row) => list[row] ?? ""), ...foot];
  }

  private renderList(width: number, room: number): string[] {
    const { threads, cursor } = this.results;
    if (threads.length === 0) return [style.dim(cursor === null ? "  No threads" : "  Looking…")];
    const options = {
      expanded: this.expanded,
      comfortable: this.screen.settings.session_picker_view === "comfortable",
      showsFolder: this.filters.everywhere,
      time: this.filters.byCreation ? "createdAt" : "updatedAt",
    } as const;
    const draw = (end: number) =>
      threads
        .slice(this.first, end)
        .flatMap((thread) => threadRows(thread, { ...options, selected: thread === threads[this.index] }, width));
    this.first = Math.min(this.index, Math.max(this.first, this.index - room));
    while (this.first < this.index && draw(this.index + 1).length > room) this.first++;
    this.shown = Math.ceil(room / (options.comfortable ? 3 : 1));
    return draw(this.first + room);
  }

  private attempt(work: Promise<void>): void {
    work.catch((error: unknown) => {
      this.problem = messageOf(error);
      this.screen.redraw();
    });
  }

  private search(): void {
    const { everywhere, archived, byCreation } = this.filters;
    const cwd = everywhere ? undefined : this.options.cwd;
    const searchTerm = this.field.value;
    this.results = {
      query: { cwd, archived, searchTerm, sortKey: byCreation ? "created_at" : "updated_at" },
      threads: [],
    };
    this.scroll(0);
  }

  private async load(results: Results): Promise<void> {
    if (results.isLoading) return;
    results.isLoading = true;
    while (results === this.results && results.cursor !== null && results.threads.length < this.index + READ_AHEAD) {
      const { data, nextCursor } = await this.screen.agent.request("thread/list", {
        ...results.query,
        cursor: results.cursor,
      });
      results.threads.push(...data);
      results.cursor = nextCursor;
      this.screen.redraw();
      await pause();
    }
    results.isLoading = false;
  }

  private moveFocus(step: number): void {
    this.focus = (this.focus + step + FILTER_NAMES.length) % FILTER_NAMES.length;
  }

  private flipFilter(): void {
    const name = FILTER_NAMES[this.focus] ?? "everywhere";
    this.filters[name] = !this.filters[name];
    this.search();
  }

  private async flipDensity(): Promise<void> {
    const value = this.screen.settings.session_picker_view === "dense" ? "comfortable" : "dense";
    this.screen.configure({ session_picker_view: value });
    await save(this.screen, { session_picker_view: value }, ["tui"]);
  }

  private async preview(thread: ThreadSummary): Promise<void> {
    const query = { thread: { idOrName: thread.id }, includeTurns: true };
    const { turns } = await this.screen.agent.request("thread/read", query);
    const rows = (width: number) => dialogueRows(turns, width);
    await showPager(this.screen, { title: titleOf(thread), rows, startAtEnd: true });
  }

  private async toggleArchived(thread: ThreadSummary): Promise<void> {
    if (thread.id === this.options.openThread) throw new UserError("That thread is open. Use /archive for it.");
    const how = thread.archived ? "thread/unarchive" : "thread/archive";
    const { warnings } = await this.screen.agent.request(how, { threadId: thread.id });
    this.results.threads = this.results.threads.filter((each) => each !== thread);
    this.scroll(0);
    this.screen.redraw();
    if (warnings.length > 0) throw new UserError(warnings.join(" "));
  }
}
