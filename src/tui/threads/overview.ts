// Every thread of a server, grouped by what it needs, and kept up to date while it shows.

import { messageOf } from "../../host/errors.ts";
import type { ThreadActivity } from "../../protocol/threads.ts";
import { typedText } from "../keys/stroke.ts";
import { clean, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import type { Remote, Screen, View } from "../ui.ts";
import { clampIndex, listStep } from "../views/list.ts";
import { threadRows } from "./rows.ts";

type Picked = ThreadActivity | "new";

const REFRESH_MS = 1000;
const GROUPS = { waiting: "Needs you", working: "Working", ready: "Ready", inactive: "Inactive" };
const ORDER = Object.keys(GROUPS);

class Overview implements View {
  readonly fullScreen = true;
  private threads: ThreadActivity[] = [];
  /** The selection is an id, so that the cursor stays on a thread that changes group. */
  private selectedId: string | undefined;
  private problem = "";
  private top = 0;
  private page = 1;

  constructor(
    private readonly screen: Screen,
    private readonly remote: Remote,
    private readonly close: (picked?: Picked) => void,
    threads: ThreadActivity[],
  ) {
    this.setThreads(threads);
  }

  refresh(): void {
    this.attempt(async () => this.setThreads(await this.remote.overview()));
  }

  handleInput(data: string): void {
    const thread = this.threads[this.index];
    const action = this.screen.keymap.action("list", data);
    const key = typedText(data);
    this.problem = "";
    if (key === "n") this.close("new");
    else if (key === "x") this.stop(thread);
    else if (action === "cancel") this.close();
    else if (action === "accept" && thread) this.close(thread);
    else if (action) this.scroll(listStep(action, this.page) ?? 0);
  }

  scroll(rows: number): void {
    this.selectedId = this.threads[clampIndex(this.threads.length, this.index + rows)]?.id;
  }

  render(width: number, height: number): string[] {
    const keys = this.screen.keymap.listHints("open", "back", ["n", "new thread"], ["x", "stop its turn"]);
    const problem = this.problem ? wrapAfter("  ", clean(this.problem), width) : [];
    const footer = ["", ...problem, ...wrapAfter("  ", keys, width)];
    const rows = this.threads.length > 0 ? [] : ["", style.dim("  There are no threads yet.")];
    let cursor = 0;
    for (const [state, threads] of Map.groupBy(this.threads, (thread) => thread.state)) {
      rows.push("", `  ${style.bold(GROUPS[state])} ${style.dim(String(threads.length))}`);
      for (const thread of threads) {
        const selected = thread.id === this.selectedId;
        if (selected) cursor = rows.length;
        rows.push(...threadRows(thread, { selected, showsFolder: true, time: "updatedAt" }, width));
      }
    }
    this.page = Math.max(1, height - footer.length - 1);
    this.top = Math.max(0, Math.min(this.top, cursor - 2), cursor - this.page + 1);
    const shown = Array.from({ length: this.page }, (_, row) => rows[this.top + row] ?? "");
    return [`  ${style.bold("Agents")}`, ...shown, ...footer];
  }

  private get index(): number {
    return this.threads.findIndex(({ id }) => id === this.selectedId);
  }

  private setThreads(threads: ThreadActivity[]): void {
    this.threads = threads.toSorted((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state));
    if (this.index < 0) this.selectedId = this.threads[0]?.id;
  }

  private stop(thread: ThreadActivity | undefined): void {
    if (thread?.state !== "waiting" && thread?.state !== "working") return;
    this.attempt(() => this.screen.agent.request("turn/interrupt", { threadId: thread.id }).then(() => this.refresh()));
  }

  private attempt(action: () => Promise<void>): void {
    void action()
      .catch((error) => {
        this.problem = messageOf(error);
      })
      .then(() => this.screen.redraw());
  }
}

export async function pickFromOverview(screen: Screen, remote: Remote): Promise<Picked | undefined> {
  const threads = await remote.overview();
  using timers = new DisposableStack();
  return await screen.show<Picked>((close) => {
    const view = new Overview(screen, remote, close, threads);
    timers.adopt(
      setInterval(() => view.refresh(), REFRESH_MS),
      clearInterval,
    );
    return view;
  });
}
