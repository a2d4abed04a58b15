// The main screen: threads over one composer. It joins the parts, and leaves drawing and keys to them.

import type { Component } from "@earendil-works/pi-tui";
import { messageOf } from "../../host/errors.ts";
import type { RateLimits } from "../../protocol/account.ts";
import type { AgentEvent } from "../../protocol/events.ts";
import type { ThreadInfo } from "../../protocol/threads.ts";
import type { Composer } from "../composer/composer.ts";
import type { ComposerOptions } from "../composer/options.ts";
import { Panels } from "../panels/panels.ts";
import type { InlineFrame } from "../screen/inline.ts";
import { notify, type Occasion } from "../screen/notify.ts";
import type { Backdrop, Stage } from "../screen/stage.ts";
import { describeGoal } from "../status/goal.ts";
import { DEFAULT_TITLE, type Status, title } from "../status/items.ts";
import type { Look } from "../transcript/entries.ts";
import { Scrollback } from "../transcript/scrollback.ts";
import { Viewport } from "../transcript/viewport.ts";
import type { Ui } from "../ui.ts";
import { FRAME_MS, type Progress, spinner } from "./activity.ts";
import { renderBottom } from "./bottom.ts";
import { Dispatcher } from "./dispatch.ts";
import { handleKey } from "./keys.ts";
import type { Session } from "./session.ts";
import { Sessions, type SessionsListener } from "./sessions.ts";
import { anyTip } from "./tips.ts";
import { composerFor, uiOf } from "./wiring.ts";

export class Chat implements Backdrop {
  readonly warnings: string[] = [];
  readonly dispatcher = new Dispatcher(this);
  readonly scrollback = new Scrollback();
  readonly ui: Ui;
  readonly composer: Composer;
  readonly sessions: Sessions;
  readonly viewport: Viewport;
  readonly panels: Panels;
  unseenWarnings = 0;
  /** Nothing in the transcript is folded. */
  showsDetail = false;
  snapshot: Progress | undefined;
  private rateLimits: RateLimits | undefined;
  private ticker: Timer | undefined;

  constructor(
    readonly stage: Stage,
    thread: ThreadInfo,
    host: ComposerOptions["host"],
  ) {
    this.ui = uiOf(this);
    this.composer = composerFor(this, host);
    this.sessions = new Sessions(stage, thread, this.listener(), stage.settings.show_tooltips ? anyTip() : undefined);
    this.panels = new Panels({
      isTyping: () => !this.composer.isEmpty || !!stage.view || !!this.viewport.mode || !stage.display.terminal.isOpen,
      lastKeyAt: () => stage.lastKeyAt,
      toDraft: (key) => this.composer.handleKey(key),
      changed: () => stage.redraw(),
    });
    this.viewport = new Viewport({
      transcript: () => this.session.transcript,
      rows: (width) => this.session.transcript.render(this.look(width)),
      below: (width) => this.below(width),
      height: () => stage.height,
      click: (rows, column) => {
        if (!stage.view && !this.panels.hasKeys && !this.viewport.mode) this.composer.click(rows, column);
      },
    });
  }

  get session(): Session {
    return this.sessions.current;
  }

  get status(): Status {
    const { thread, plan, turn, branchLines } = this.session;
    const { raw_output_mode: raw, animations } = this.stage.settings;
    const state = this.panels.current ? "Waiting" : turn ? "Working" : "Ready";
    return { thread, plan, branchLines, state, raw, spinner: spinner(animations), rateLimits: this.rateLimits };
  }

  look(width: number): Look {
    const { cwd, showReasoning } = this.session.thread;
    const detailKey = this.stage.keymap.label("global", "open_transcript");
    const detail = this.showsDetail || (this.viewport.mode?.needsDetail ?? false);
    const { raw_output_mode: raw, rendering } = this.stage.settings;
    return { width, cwd, showReasoning, detailKey, detail, raw, rendering };
  }

  fullScreen(): Component | undefined {
    const { root, mode, marked } = this.viewport;
    if (this.stage.isFullScreen || mode || marked) return root;
    this.viewport.toEnd();
    return undefined;
  }

  inline(width: number, isParting: boolean): InlineFrame {
    const { scrollback, session, stage } = this;
    if (isParting) return scrollback.part(session.transcript, this.look(width), stage.height);
    return scrollback.render(session.transcript, this.look(width), this.below(width), stage.height);
  }

  handleInput(data: string): void {
    handleKey(this, data);
  }

  onEvent(event: AgentEvent): void {
    const session = "threadId" in event ? this.sessions.find(event.threadId) : undefined;
    // An offer to implement a plan lapses when the person goes on in another way.
    if (event.type === "turn/started") this.panels.dismiss(event.threadId);
    if (event.type === "snapshot/progress") this.showProgress(event);
    else if (event.type === "account/rateLimits/updated") this.rateLimits = event.rateLimits;
    else if (event.type === "thread/goal/updated") session?.notice(describeGoal(event.goal));
    else if ("turnId" in event) session?.apply(event);
    else if (session) session.thread = "info" in event ? event.info : { ...session.thread, name: event.name };
    const questions = event.type === "item/completed" && event.item.type === "agentMessage" && event.item.questions;
    if (session && questions)
      this.attempt(async () => (await import("../panels/asking.ts")).offerAnswers(this, session, questions));
    this.stage.redraw();
  }

  /** Runs what the person asked for. A failure shows in the transcript. */
  attempt(action: () => unknown): void {
    void Promise.try(action)
      .catch((error) => this.session.notice(messageOf(error), "error"))
      .then(() => this.stage.redraw());
  }

  notify(occasion: Occasion, text: string): void {
    notify(this.stage.display.terminal, this.stage.settings, occasion, text);
  }

  /** Called once a frame, so it also keeps the title, the branch's count and the animation going. */
  private below(width: number): string[] {
    const { stage } = this;
    stage.display.terminal.setTitle(title(stage.settings.terminal_title ?? DEFAULT_TITLE, this.status));
    const { status_line: line = [], terminal_title: named = [] } = stage.settings;
    if ([...line, ...named].includes("branch-changes")) void this.session.countBranchLines();
    clearTimeout(this.ticker);
    const moves = this.session.turn && !this.panels.current;
    if (moves) this.ticker = setTimeout(() => stage.redraw(), stage.settings.animations ? FRAME_MS : 1000);
    return renderBottom(this, width);
  }

  private listener(): SessionsListener {
    return {
      changed: () => this.stage.redraw(),
      handBack: (input) => this.composer.restore(input),
      rested: (session, turn) => this.attempt(() => this.dispatcher.rested(session, turn)),
      released: (threadId) => this.panels.dismiss(threadId),
      warned: (message) => {
        if (this.warnings.includes(message)) return;
        this.warnings.push(message);
        this.unseenWarnings++;
      },
      shown: () => {
        this.composer.placeholder = this.sessions.isAside ? "Ask on the side" : "Ask codEx to do anything";
        this.viewport.toEnd();
        this.attempt(() => this.dispatcher.drain());
      },
    };
  }

  /** Progress has no event for its end, so it shows for as long as more keeps coming. */
  private showProgress(progress: Progress): void {
    this.snapshot = progress;
    setTimeout(() => {
      if (this.snapshot === progress) this.snapshot = undefined;
      this.stage.redraw();
    }, 500);
  }
}
