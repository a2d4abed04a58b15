// Where a submitted draft goes: to the thread, to a slash command, or into the queue until the thread is idle.

import { messageOf, UserError } from "../../host/errors.ts";
import { COMMANDS } from "../commands/index.ts";
import { type Submission, textInput, typedFormOf } from "../input.ts";
import { PROPOSED_PLAN } from "../transcript/cells.ts";
import type { ViewFactory } from "../ui.ts";
import type { Chat } from "./chat.ts";
import type { RunningTurn, Session } from "./session.ts";

export class Dispatcher {
  private isDraining = false;
  /** A queued command is starting, at a moment that the person did not choose. */
  private isUnexpected = false;

  constructor(private readonly chat: Chat) {}

  async submit(submission: Submission, queue = false): Promise<void> {
    const { session, sessions, composer, ui } = this.chat;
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
    if (sessions.isAside && !command?.inSide) refuse("does not work in a side conversation");
    if (name === "warnings") this.chat.unseenWarnings = 0;
    if (session.busy && (queue || command?.needsIdle)) session.queue.push(submission);
    else await command?.run(ui, args, input);
  }

  /** A command's view. The first of a queued command is a panel, which takes no keys that were meant for the draft. */
  show<T>(create: ViewFactory<T>, signal?: AbortSignal): Promise<T | undefined> {
    const { panels, stage, session } = this.chat;
    if (!this.isUnexpected) return stage.show(create, signal);
    this.isUnexpected = false;
    return panels.ask(session.thread.id, create, signal);
  }

  /** A thread is idle. `turn` is the one that has just completed, if one has. */
  async rested(session: Session, turn: RunningTurn | undefined): Promise<void> {
    const { chat } = this;
    const threadId = session.thread.id;
    if (!chat.sessions.find(threadId)) return;
    const plan = session.thread.mode === "plan" && session === chat.session && turn?.reply?.match(PROPOSED_PLAN)?.[1];
    if (session.queue.length > 0) await this.drain();
    else if (plan) await (await import("../panels/asking.ts")).offerPlan(chat, session, plan);
    else if (turn) {
      if (turn.hasPrompt) chat.notify("agent-turn-complete", turn.reply ?? "the turn has ended");
      const { branch } = await chat.ui.agent.request("thread/info", { threadId });
      session.thread = { ...session.thread, branch };
    }
  }

  async drain(): Promise<void> {
    const { chat } = this;
    // Out of sight, a thread goes on with its prompts. Its commands act on the screen, so they wait.
    for (const session of [chat.sessions.main, chat.sessions.side]) {
      const next = session?.queue[0];
      if (!session || session === chat.session || session.busy || next?.type !== "prompt") continue;
      session.queue.shift();
      session.submit(next.input);
    }
    if (this.isDraining) return;
    this.isDraining = true;
    while (!chat.session.busy) {
      const next = chat.session.queue.shift();
      if (!next) break;
      this.isUnexpected = true;
      await this.submit(next).catch((error) => chat.session.notice(messageOf(error), "error"));
      this.isUnexpected = false;
    }
    this.isDraining = false;
  }
}
