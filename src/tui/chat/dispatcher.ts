// Where a submitted draft goes: to the thread, to a slash command, or into the queue until the thread is idle.

import { messageOf, UserError } from "../../host/errors.ts";
import { COMMANDS } from "../commands/index.ts";
import type { AutoRecap } from "../commands/recap.ts";
import { Attachments } from "../composer/attachments.ts";
import type { Composer } from "../composer/composer.ts";
import { submissionOf } from "../composer/submission.ts";
import { type Submission, textInput, typedFormOf } from "../input.ts";
import type { Panels } from "../panels/panels.ts";
import type { TerminalScreen } from "../screen/screen.ts";
import { PROPOSED_PLAN } from "../transcript/cells.ts";
import type { Ui, ViewFactory } from "../ui.ts";
import type { RunningTurn, Session } from "./session.ts";
import type { Sessions } from "./sessions.ts";

export class Dispatcher {
  private isDraining = false;
  /** Whether a queued command is starting, at a moment that the person did not choose. */
  private isStartingQueued = false;
  private autoRecap: AutoRecap | undefined;

  constructor(
    private readonly screen: TerminalScreen,
    private readonly sessions: Sessions,
    private readonly panels: Panels,
    private readonly composer: Composer,
    private readonly ui: Ui,
  ) {}

  async submit(submission: Submission, queue = false): Promise<void> {
    const { sessions, composer, ui } = this;
    const session = sessions.current;
    if (submission.type !== "command") {
      if (session.busy && queue) session.queue.push(submission);
      else if (submission.type === "shell") session.runShell(submission.command);
      else session.submit(submission.input);
      return;
    }
    const { name, args, input } = submission;
    const command = COMMANDS[name];
    const refuse = (why: string) => {
      if (args) composer.restore(textInput(typedFormOf(submission)));
      throw new UserError(`/${name} ${why}.`);
    };
    if (args && !command?.takesText) refuse("takes no text");
    if (sessions.showsSide && !command?.allowedInSide) refuse("does not work in a side conversation");
    if (session.busy && (queue || command?.needsIdle)) session.queue.push(submission);
    else await command?.run(ui, args, input);
  }

  async submitText(text: string): Promise<void> {
    const commands = Object.keys(COMMANDS).map((name) => ({ name }));
    const submission = submissionOf({ text, isShell: false, attachments: new Attachments() }, commands);
    if (submission) await this.submit(submission);
  }

  /** Shows a command's view. A queued command's first view is a panel, which takes no keys meant for the draft. */
  show<T>(create: ViewFactory<T>, signal?: AbortSignal): Promise<T | undefined> {
    if (!this.isStartingQueued) return this.screen.show(create, signal);
    this.isStartingQueued = false;
    return this.panels.ask(this.sessions.current.thread.id, create, signal);
  }

  /** Runs the queue, or else offers a proposed plan, or else notifies the person that `turn` has completed. */
  async onIdle(session: Session, turn: RunningTurn | undefined): Promise<void> {
    const { screen, sessions, panels, ui } = this;
    const threadId = session.thread.id;
    if (!sessions.find(threadId)) return;
    if (turn && screen.settings.auto_recap) void this.awaitAbsence();
    const plan =
      session.thread.mode === "plan" && session === sessions.current && turn?.reply?.match(PROPOSED_PLAN)?.[1];
    if (session.queue.length > 0) await this.drain();
    else if (plan) {
      screen.notify("plan-mode-prompt", "the plan is ready");
      await (await import("../panels/agent-requests.ts")).offerPlan(ui, panels, session, plan);
    } else if (turn) {
      if (turn.hasPrompt) screen.notify("agent-turn-complete", turn.reply ?? "the turn has ended");
      const { branch } = await ui.agent.request("thread/info", { threadId });
      session.thread = { ...session.thread, branch };
    }
  }

  private async awaitAbsence(): Promise<void> {
    const { AutoRecap } = await import("../commands/recap.ts");
    this.autoRecap ??= new AutoRecap(this.ui, () => this.screen.display.terminal.unfocusedSince);
    this.autoRecap.restart();
  }

  async drain(): Promise<void> {
    const { sessions } = this;
    // A thread that is not on show still runs its queued prompts. Its commands act on the screen, so they wait.
    for (const session of [sessions.main, sessions.side]) {
      const next = session?.queue[0];
      if (!session || session === sessions.current || session.busy || next?.type !== "prompt") continue;
      session.queue.shift();
      session.submit(next.input);
    }
    if (this.isDraining) return;
    this.isDraining = true;
    while (!sessions.current.busy) {
      const next = sessions.current.queue.shift();
      if (!next) break;
      this.isStartingQueued = true;
      await this.submit(next).catch((error) => sessions.current.notice(messageOf(error), "error"));
      this.isStartingQueued = false;
    }
    this.isDraining = false;
  }
}
