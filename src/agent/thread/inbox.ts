// What arrives for the model while it is busy. All of it waits for a place between two steps, and a message ends any
// wait that the model is in.
import type { HistoryItem } from "../../protocol/history.ts";
import type { Submission } from "./input.ts";

/** A message from the person or from another agent, as opposed to context that a hook has added. */
export const isMessage = (item: HistoryItem): boolean => item.type !== "message" || item.role !== "developer";

export class Inbox {
  /** What the person has said since the last step began. */
  readonly steers: Submission[] = [];
  /** Accounts of the person's own commands, what hooks say, and other agents' mail. These outlast a turn. */
  readonly items: HistoryItem[] = [];
  /** Output that running scripts have sent, and notes on a failed reply, for the next request. */
  readonly notices: HistoryItem[] = [];
  private readonly listeners = new Set<() => void>();

  get hasMessage(): boolean {
    return this.steers.length > 0 || this.items.some(isMessage);
  }

  addSteer(steer: Submission): void {
    this.steers.push(steer);
    this.announce();
  }

  add(item: HistoryItem): void {
    this.items.push(item);
    this.announce();
  }

  takeItems(): HistoryItem[] {
    return this.items.splice(0);
  }

  /** Gives back the steers that the turn never took in. */
  endTurn(): Submission[] {
    this.notices.length = 0;
    return this.steers.splice(0);
  }

  /** Calls `listener` whenever there is a message, starting now, until the result is disposed of. */
  onMessage(listener: () => void): Disposable {
    this.listeners.add(listener);
    if (this.hasMessage) listener();
    return { [Symbol.dispose]: () => void this.listeners.delete(listener) };
  }

  private announce(): void {
    if (this.hasMessage) for (const listener of this.listeners) listener();
  }
}
