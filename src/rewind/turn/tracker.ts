// Knows which of a turn's calls and commands are running, and has a capture taken each time that this changes. People
// save files while a turn runs, and those captures tell their changes from the turn's.
import type { FileChange } from "../../protocol/items.ts";
import type { Span } from "./log.ts";
import { canMeasure, type MeasuredProcess, ProcessActivity } from "./process-activity.ts";
import type { Mark } from "./recorder.ts";

/** The turn's recorder, on its own thread. No method rejects, since a failed capture must not fail a tool. */
export interface Recording {
  /** Resolves to whether the turn changed anything in the span that has ended. */
  mark(mark: Mark): Promise<boolean>;
  changesOf(owner: string): Promise<FileChange[]>;
  /** Tells the front end the turn's net diff, if it has changed. */
  reportDiff(): void;
}

/** A command, a tool call or a hook that can write. */
export interface Writer {
  /** This names it to the person. */
  label: string;
  /** The id of the item under which its changes are shown. */
  owner: string;
  /** Whether it can write only through its own processes, and not by asking a daemon to. */
  isConfined: boolean;
  mayUseGit: boolean;
}

export class StepTracker {
  /** The calls that the model is waiting on. */
  private readonly calls = new Set<Writer>();
  /** The commands that are running, whether or not a call waits on them. */
  private readonly commands = new Map<MeasuredProcess, Writer>();
  private readonly activity = new ProcessActivity();
  private readonly ownersOfChanges = new Set<string>();
  private span = new OpenSpan(0, [], []);
  private queue: Promise<unknown> = Promise.resolve();
  private started: Recording | undefined;
  private isClosed = false;

  constructor(
    /** The folders that the turn covers. */
    readonly folders: string[],
    /** Starts the turn's first snapshot unless that has been done, and gives nothing if it failed. */
    private readonly recording: () => Promise<Recording | undefined>,
    readonly isFirstSnapshotRunning: () => boolean,
  ) {}

  /** Runs `work` as a call that may write. */
  async during<T>(call: Writer, work: () => Promise<T>): Promise<T> {
    await this.begin(call);
    try {
      return await work();
    } finally {
      await this.end(call);
    }
  }

  /** Resolves once the call may write. Calls that overlap are one step. */
  begin(call: Writer): Promise<void> {
    return this.inOrder(async () => {
      const isJoining = this.calls.size > 0;
      this.calls.add(call);
      if (isJoining && (this.span.mayUseGit || !call.mayUseGit)) this.span.calls.add(call);
      else await this.mark(!isJoining);
    });
  }

  /** Ending a call twice does no harm. */
  end(call: Writer): Promise<void> {
    return this.inOrder(async () => {
      if (this.calls.delete(call) && this.calls.size === 0) await this.mark(true, call);
    });
  }

  patch<T>(paths: string[], apply: () => T): Promise<T> {
    return this.inOrder(async () => {
      const isAlone = this.calls.size === 0;
      await this.mark(isAlone, undefined, paths);
      try {
        return apply();
      } finally {
        await this.mark(isAlone);
      }
    });
  }

  /** What the command writes is the turn's, until it exits. A command from an earlier turn has no `launchedAt`. */
  follow(command: MeasuredProcess & { exited: Promise<unknown> }, writer: Writer, launchedAt?: number): void {
    if (this.isClosed) return;
    this.commands.set(command, writer);
    this.span.commands.add(writer);
    if (canMeasure()) this.activity.add(command, launchedAt);
    void command.exited.then(() => this.onExit(command));
  }

  writerOf(command: MeasuredProcess): Writer | undefined {
    return this.commands.get(command);
  }

  /** The net changes that were made under an item, or undefined if there were none. */
  changesOf(owner: string): Promise<FileChange[] | undefined> {
    return this.inOrder(async () => {
      if (this.isClosed || !this.ownersOfChanges.delete(owner)) return undefined;
      const changes = await this.started?.changesOf(owner);
      return changes?.length ? changes : undefined;
    });
  }

  /** This is called once an item has completed, since clients expect the diff after the item that changed it. */
  reportDiff(): void {
    this.started?.reportDiff();
  }

  /** Takes the last capture, if anything is still running. Resolves to the owners of the commands that are. */
  close(): Promise<string[]> {
    return this.inOrder(async () => {
      using _ = this.activity;
      const isRunning = this.calls.size > 0 || this.commands.size > 0;
      this.calls.clear();
      if (isRunning) await this.mark(true);
      this.isClosed = true;
      return [...this.commands.values()].map(({ owner }) => owner);
    });
  }

  /** Ends the command, and the calls that were waiting on it. */
  private onExit(command: MeasuredProcess): Promise<void> {
    this.activity.remove(command);
    return this.inOrder(async () => {
      const writer = this.commands.get(command);
      if (!writer) return;
      this.commands.delete(command);
      for (const call of this.calls) if (call.owner === writer.owner) this.calls.delete(call);
      if (this.calls.size === 0) await this.mark(true, writer);
    });
  }

  private inOrder<T>(work: () => Promise<T>): Promise<T> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return result;
  }

  /** Ends the span and starts the next. Its changes are shown under `ending`, if that has just ended. */
  private async mark(isNewStep: boolean, ending?: Writer, patch?: string[]): Promise<void> {
    const recording = this.isClosed ? undefined : await this.recording();
    this.started ??= recording;
    const past = this.span;
    this.span = new OpenSpan(past.step + (isNewStep ? 1 : 0), this.calls, this.commands.values(), patch);
    const activity = this.activity.take();
    const owner = (ending ?? [...past.calls, ...past.commands][0])?.owner;
    const hasChanges = await recording?.mark({ past: past.describe(), next: this.span.describe(), ...activity, owner });
    if (hasChanges && owner) this.ownersOfChanges.add(owner);
  }
}

/** The time since the last capture, and all that has run in it. */
class OpenSpan {
  readonly calls: Set<Writer>;
  readonly commands: Set<Writer>;
  private readonly startedAt = Date.now();

  constructor(
    readonly step: number,
    calls: Iterable<Writer>,
    commands: Iterable<Writer>,
    private readonly patch: string[] = [],
  ) {
    this.calls = new Set(calls);
    this.commands = new Set(commands);
  }

  get mayUseGit(): boolean {
    return [...this.calls, ...this.commands].some(({ mayUseGit }) => mayUseGit);
  }

  describe(): Span {
    const { step, startedAt, patch, mayUseGit } = this;
    const calls = [...this.calls];
    const commands = [...this.commands];
    return {
      step,
      startedAt,
      patch,
      calls: calls.map(({ label }) => label),
      commands: commands.map(({ label }) => label),
      unmeasured: commands.length > 0 && !canMeasure() ? commands.map(({ owner }) => owner) : [],
      isTraced: canMeasure() && calls.every(({ isConfined }) => isConfined),
      mayUseGit,
      callsMayUseGit: calls.some((call) => call.mayUseGit),
    };
  }
}
