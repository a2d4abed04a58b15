// The threads that the screen follows: the main one, and perhaps a side conversation.
import { messageOf } from "../../host/errors.ts";
import type { Agent } from "../../protocol/agent.ts";
import type { ThreadInfo } from "../../protocol/threads.ts";
import { Session, type SessionListener } from "./session.ts";

interface SessionsListener extends SessionListener {
  onShown(): void;
  onClosed(threadId: string): void;
}

export class Sessions {
  main: Session;
  side: Session | undefined;
  current: Session;

  constructor(
    private readonly agent: Agent,
    thread: ThreadInfo,
    tip: string | undefined,
    private readonly listener: SessionsListener,
  ) {
    this.current = this.main = new Session(agent, thread, listener, tip);
  }

  get showsSide(): boolean {
    return this.current === this.side;
  }

  find(threadId: string): Session | undefined {
    return [this.main, this.side].find((session) => session?.thread.id === threadId);
  }

  /** A sub-agent has no session of its own, so its notices go to the current session. */
  findOrCurrent(threadId: string): Session {
    return this.find(threadId) ?? this.current;
  }

  /** Runs what the person asked for. A failure shows in the current transcript. */
  attempt(action: () => unknown): void {
    void Promise.try(action)
      .catch((error) => this.current.notice(messageOf(error), "error"))
      .then(() => this.listener.redraw());
  }

  /** Makes a thread the main one, and moves the previous thread's queue to it. */
  async switchTo(thread: ThreadInfo, beforeShowing: (before: ThreadInfo) => void): Promise<void> {
    const before = this.main;
    const next = new Session(this.agent, thread, this.listener);
    await this.closeSide();
    await next.open();
    next.queue = before.queue.splice(0);
    this.main = next;
    beforeShowing(before.thread);
    this.show(next);
    if (before.thread.id !== thread.id) await this.unsubscribe(before);
  }

  async openSide(): Promise<void> {
    const { agent } = this;
    const { id, config } = this.main.thread;
    const options = { config, thread: { idOrName: id }, side: true };
    if (!this.side) {
      this.side = new Session(agent, await agent.request("thread/fork", options), this.listener);
      this.side.notice("This side conversation knows the thread so far, adds nothing to it, and is not kept.");
    }
    this.show(this.side);
  }

  toggleSide(): void {
    this.show(this.showsSide ? this.main : (this.side ?? this.main));
  }

  async closeSide(): Promise<void> {
    const { side } = this;
    if (!side) return;
    this.side = undefined;
    this.show(this.main);
    await this.unsubscribe(side);
  }

  private show(session: Session): void {
    this.current = session;
    this.listener.onShown();
  }

  private async unsubscribe({ thread }: Session): Promise<void> {
    await this.agent.request("thread/unsubscribe", { threadId: thread.id });
    // The panels close after the unsubscribe, or they would refuse questions that a server keeps for later.
    this.listener.onClosed(thread.id);
  }
}
