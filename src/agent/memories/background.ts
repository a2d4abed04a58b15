// Decides when memories are written: after a turn, never before one, and with nothing waiting for the result.
import type { Host } from "../../host/host.ts";
import type { Thread } from "../thread/thread.ts";

export class MemoryWriter {
  private round: { stop: AbortController; yieldsToTurns: boolean } | undefined;
  /** The loaded threads that have had their one look for idle threads. Later turns only bring in notes. */
  private readonly served = new Set<string>();

  constructor(private readonly host: Host) {}

  afterTurn(thread: Thread): void {
    const { config, model } = thread.settings;
    if (!config.features.memories || !config.settings.memories.generate_memories || !thread.log.path) return;
    if (this.round && !this.round.stop.signal.aborted) return;
    // A local server answers one request at a time.
    const round = { stop: new AbortController(), yieldsToTurns: Boolean(model.unlisted) };
    const { signal } = round.stop;
    this.round = round;
    void import("./write.ts")
      .then(({ writeMemories }) => writeMemories(this.host, thread, !this.served.has(thread.id), signal))
      .then((hasRun) => hasRun && !signal.aborted && this.served.add(thread.id))
      // A round stores its own failures. This one means that nothing can be stored, and the thread goes on.
      .catch(() => {})
      .finally(() => round.stop.abort());
  }

  beforeTurn(): void {
    if (this.round?.yieldsToTurns) this.stop();
  }

  stop(): void {
    this.round?.stop.abort();
  }
}
