// The main screen: threads over one composer. It creates the parts, and gives each one the others that it needs.
import type { Component } from "@earendil-works/pi-tui";
import type { RateLimits } from "../../protocol/account.ts";
import type { AgentEvent } from "../../protocol/events.ts";
import type { ElicitationAnswer } from "../../protocol/mcp.ts";
import type { Answer, ElicitationRequest, Question, UserAnswers, UserInputRequest } from "../../protocol/questions.ts";
import type { ThreadInfo } from "../../protocol/threads.ts";
import { COMMANDS } from "../commands/index.ts";
import { Composer } from "../composer/composer.ts";
import type { ComposerOptions } from "../composer/options.ts";
import type { RequestTarget } from "../panels/agent-requests.ts";
import { Panels } from "../panels/panels.ts";
import type { InlineFrame } from "../screen/inline.ts";
import type { MainView, TerminalScreen } from "../screen/screen.ts";
import { StatusCommand } from "../status/command.ts";
import { describeGoal } from "../status/goal.ts";
import { DEFAULT_STATUS_LINE, DEFAULT_TITLE, type Status, title } from "../status/items.ts";
import { type RenderOptions, renderOptionsFor } from "../transcript/entries.ts";
import { Scrollback } from "../transcript/scrollback.ts";
import { Viewport } from "../transcript/viewport.ts";
import type { Ui, Warnings } from "../ui.ts";
import { FRAME_MS, type Progress, spinner } from "./activity.ts";
import { renderBottomPane } from "./bottom-pane.ts";
import { createUi } from "./create-ui.ts";
import { Dispatcher } from "./dispatcher.ts";
import { handleKey } from "./keys.ts";
import type { Session } from "./session.ts";
import { Sessions } from "./sessions.ts";
import { randomTip } from "./tips.ts";

const agentRequests = () => import("../panels/agent-requests.ts");

export class Chat implements MainView {
  readonly composer: Composer;
  readonly sessions: Sessions;
  private readonly viewport: Viewport;
  private readonly panels: Panels;
  private readonly ui: Ui;
  private readonly dispatcher: Dispatcher;
  private readonly statusCommand: StatusCommand;
  private readonly scrollback = new Scrollback();
  private readonly warnings: Warnings = { all: [], unseen: 0 };
  private snapshot: Progress | undefined;
  private rateLimits: RateLimits | undefined;
  private ticker: Timer | undefined;

  constructor(
    readonly screen: TerminalScreen,
    thread: ThreadInfo,
    host: ComposerOptions["host"],
  ) {
    this.composer = this.createComposer(host);
    this.sessions = this.createSessions(thread);
    this.panels = new Panels({
      isTyping: () =>
        !this.composer.isEmpty || !!screen.view || !!this.viewport.mode || !screen.display.terminal.isOpen,
      lastKeyAt: () => screen.lastKeyAt,
      toDraft: (key) => this.composer.handleKey(key),
      redraw: () => screen.redraw(),
    });
    this.viewport = new Viewport({
      transcript: () => this.session.transcript,
      rows: (width, sight) => this.session.transcript.render(this.renderOptions(width), sight),
      bottomPane: (width) => this.bottomPane(width),
      height: () => screen.height,
      redraw: () => screen.redraw(),
      click: (rows, column) => {
        if (!screen.view && !this.panels.hasFocus && !this.viewport.mode) this.composer.click(rows, column);
      },
    });
    const { sessions, composer, viewport, panels, scrollback, warnings } = this;
    const show: Ui["show"] = (create, signal) => this.dispatcher.show(create, signal);
    this.ui = createUi({
      ...{ screen, sessions, composer, viewport, scrollback, warnings, show },
      ide: { isOn: false, host },
      status: () => this.status,
      submitText: (text) => this.dispatcher.submitText(text),
    });
    this.statusCommand = new StatusCommand(this.ui);
    this.dispatcher = new Dispatcher(screen, sessions, panels, composer, this.ui);
  }

  get session(): Session {
    return this.sessions.current;
  }

  private get status(): Status {
    const { thread, plan, turn, branchLines } = this.session;
    const { raw_output_mode: raw, animations } = this.screen.settings;
    const state = this.panels.current ? "Waiting" : turn ? "Working" : "Ready";
    const commandOutput = this.statusCommand.textFor(thread.id);
    return {
      commandOutput,
      thread,
      plan,
      branchLines,
      state,
      raw,
      spinner: spinner(animations),
      rateLimits: this.rateLimits,
    };
  }

  fullScreen(): Component | undefined {
    const { root, mode, marked } = this.viewport;
    if (this.screen.isFullScreen || mode || marked) return root;
    this.viewport.toEnd();
    return undefined;
  }

  inline(width: number, isClosing: boolean): InlineFrame {
    const { scrollback, session, screen } = this;
    if (isClosing) return scrollback.renderFinal(session.transcript, this.renderOptions(width), screen.height);
    return scrollback.render(session.transcript, this.renderOptions(width), this.bottomPane(width), screen.height);
  }

  handleInput(data: string): void {
    const { screen, sessions, composer, viewport, panels, dispatcher, ui } = this;
    handleKey({ screen, sessions, composer, viewport, panels, dispatcher, ui }, data);
    this.session.onTyping(() => composer.text);
  }

  onEvent(event: AgentEvent): void {
    const session = "threadId" in event ? this.sessions.find(event.threadId) : undefined;
    // An offer to implement a plan lapses when the person goes on in another way.
    if (event.type === "turn/started") this.panels.dismiss(event.threadId);
    if (event.type === "snapshot/progress") this.showProgress(event);
    else if (event.type === "account/rateLimits/updated") this.rateLimits = event.rateLimits;
    else if (event.type === "thread/goal/updated") session?.notice(describeGoal(event.goal));
    else if ("turnId" in event) session?.apply(event);
    else if (session && "info" in event) session.thread = event.info;
    else if (session && "name" in event) session.thread = { ...session.thread, name: event.name };
    const questions = event.type === "item/completed" && event.item.type === "agentMessage" && event.item.questions;
    if (session && questions) {
      const target = { screen: this.screen, panels: this.panels, session };
      this.sessions.attempt(async () => (await agentRequests()).offerAnswers(target, questions));
    }
    this.screen.redraw();
  }

  async askApproval(question: Question, withdrawn: AbortSignal): Promise<Answer> {
    // The diff to judge is at the end of the transcript.
    if (question.type === "fileChange" && !this.viewport.mode) this.viewport.toEnd();
    return (await agentRequests()).askApproval(this.targetOf(question), question, withdrawn);
  }

  async askQuestions(request: UserInputRequest, withdrawn: AbortSignal): Promise<UserAnswers> {
    return (await agentRequests()).askQuestions(this.targetOf(request), request, withdrawn);
  }

  async elicit(request: ElicitationRequest, withdrawn: AbortSignal): Promise<ElicitationAnswer> {
    return (await import("../panels/elicitation.ts")).elicit(this.targetOf(request), request, withdrawn);
  }

  private targetOf({ threadId }: { threadId: string }): RequestTarget {
    return { screen: this.screen, panels: this.panels, session: this.sessions.findOrCurrent(threadId) };
  }

  private renderOptions(width: number): RenderOptions {
    const { showsDetail, mode } = this.viewport;
    const options = renderOptionsFor(this.screen, this.session.thread, width, showsDetail || mode?.needsDetail);
    return { ...options, foldsWork: this.screen.isFullScreen };
  }

  /** This runs once a frame, so it also updates the title, the status items that are fetched, and the animation. */
  private bottomPane(width: number): string[] {
    const { screen, sessions, composer, viewport, panels, snapshot, warnings } = this;
    const { status_line = DEFAULT_STATUS_LINE, terminal_title = DEFAULT_TITLE, animations } = screen.settings;
    screen.display.terminal.setTitle(title(terminal_title, this.status));
    const items = [...status_line, ...terminal_title];
    if (items.includes("branch-changes")) void this.session.countBranchLines();
    if (screen.settings.status_line_command && items.includes("command")) this.statusCommand.refresh(this.status);
    clearTimeout(this.ticker);
    const isWorking = this.session.turn && !panels.current;
    if (isWorking) this.ticker = setTimeout(() => screen.redraw(), animations ? FRAME_MS : 1000);
    const statusLine = (room: number) => this.ui.statusLine(status_line, room);
    const pane = { screen, sessions, composer, viewport, panels, snapshot, warnings, statusLine };
    return renderBottomPane({ ...pane, sendsIdeContext: this.ui.ide.isOn }, width);
  }

  private createComposer(host: ComposerOptions["host"]): Composer {
    const { agent, keymap, settings } = this.screen;
    return new Composer({
      host,
      keys: keymap,
      usesVim: () => settings.vim_mode_default,
      cwd: () => this.session.thread.cwd,
      commands: () =>
        Object.entries(COMMANDS).map(([name, { description, unlisted, allowedInSide }]) => {
          return { name, description, hidden: unlisted || (this.sessions.showsSide && !allowedInSide) };
        }),
      submit: (submission, queue) => {
        this.viewport.toEnd();
        this.sessions.attempt(() => this.dispatcher.submit(submission, queue));
      },
      searchFiles: (query, waitMs) => agent.request("fuzzyFileSearch", { cwd: this.session.thread.cwd, query, waitMs }),
      enabledSkills: async () =>
        (await agent.request("skills/list", { config: this.ui.config })).skills.filter(({ enabled }) => enabled),
      history: {
        list: async (before) => {
          const page = await agent.request("history/list", { before });
          this.ui.warnOnce(page.warnings);
          return page;
        },
        append: (text) => agent.request("history/append", { threadId: this.session.thread.id, text }),
      },
      showError: (message) => this.session.notice(message, "error"),
      releaseTerminal: (run) => this.screen.releaseTerminal(run),
      requestRender: () => this.screen.display.redrawSoon(),
    });
  }

  private createSessions(thread: ThreadInfo): Sessions {
    const { screen, warnings } = this;
    return new Sessions(screen.agent, thread, screen.settings.show_tooltips ? randomTip() : undefined, {
      redraw: () => screen.redraw(),
      restoreDraft: (input) => this.composer.restore(input),
      withContext: async (input) =>
        this.ui.ide.isOn ? (await import("../ide/context.ts")).withIdeContext(this.ui, input) : input,
      onIdle: (session, turn) => this.sessions.attempt(() => this.dispatcher.onIdle(session, turn)),
      onLimitSpent: (session, resetsAt) =>
        this.sessions.attempt(async () =>
          (await import("../panels/limit-reset.ts")).offerToWait(this.ui, this.panels, session, resetsAt),
        ),
      onClosed: (threadId) => this.panels.dismiss(threadId),
      onWarning(message) {
        if (warnings.all.includes(message)) return;
        warnings.all.push(message);
        warnings.unseen++;
      },
      onShown: () => {
        this.composer.placeholder = this.sessions.showsSide ? "Ask on the side" : "Ask codEx to do anything";
        this.viewport.toEnd();
        this.sessions.attempt(() => this.dispatcher.drain());
      },
    });
  }

  /** Progress has no event for its end, so it shows for as long as more keeps coming. */
  private showProgress(progress: Progress): void {
    this.snapshot = progress;
    setTimeout(() => {
      if (this.snapshot === progress) this.snapshot = undefined;
      this.screen.redraw();
    }, 500);
  }
}
