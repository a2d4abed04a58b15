// The threads that the screen follows: the main one, and perhaps a side conversation.
import type { ThreadInfo } from "../../protocol/threads.ts";
import type { Screen } from "../ui.ts";
import { Session, type SessionListener } from "./session.ts";

export interface SessionsListener extends SessionListener {
  shown(): void;
  released(threadId: string): void;
}

export class Sessions {
  main: Session;
  side: Session | undefined;
  /** The one on show. */
  current: Session;

  constructor(
    private readonly screen: Screen,
    thread: ThreadInfo,
    private readonly listener: SessionsListener,
    tip?: string,
  ) {
    this.current = this.main = new Session(screen.agent, thread, listener, tip);
  }

  get isAside(): boolean {
    return this.current === this.side;
  }

  find(threadId: string): Session | undefined {
    return [this.main, this.side].find((session) => session?.thread.id === threadId);
  }

  /** Where a thread's business shows. A sub-agent has no session of its own, so for it that is the one on show. */
  showing(threadId: string): Session {
    return this.find(threadId) ?? this.current;
  }

  /** Makes a thread the main one. What was queued for the one before goes to it. */
  async switchTo(thread: ThreadInfo, beforeShowing: (before: ThreadInfo) => void): Promise<void> {
    const before = this.main;
    const next = new Session(this.screen.agent, thread, this.listener);
    await this.closeSide();
    await next.open();
    next.queue = before.queue.splice(0);
    this.main = next;
    beforeShowing(before.thread);
    this.show(next);
    if (before.thread.id !== thread.id) await this.release(before);
  }

  async openSide(): Promise<void> {
    const { agent } = this.screen;
    const { id, config } = this.main.thread;
    const options = { config, thread: { idOrName: id }, side: true };
    if (!this.side) {
      this.side = new Session(agent, await agent.request("thread/fork", options), this.listener);
      this.side.notice("This side conversation knows the thread so far, adds nothing to it, and is not kept.");
    }
    this.show(this.side);
  }

  toggleSide(): void {
    this.show(this.isAside ? this.main : (this.side ?? this.main));
  }

  async closeSide(): Promise<void> {
    const { side } = this;
    if (!side) return;
    this.side = undefined;
    this.show(this.main);
    await this.release(side);
  }

  private show(session: Session): void {
    this.current = session;
    this.listener.shown();
  }

  private async release({ thread }: Session): Promise<void> {
    await this.screen.agent.request("thread/unsubscribe", { threadId: thread.id });
    // Only now, or closing its panels would refuse the questions that a server keeps for later.
    this.listener.released(thread.id);
  }
}
