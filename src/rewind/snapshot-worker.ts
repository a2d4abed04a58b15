// Runs a workspace's snapshot operations on another thread, one at a time.
import { UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import type { Arguments, OperationName, Outcome, Snapshots } from "./operations.ts";
import type { OnProgress } from "./progress.ts";
import { startWorker } from "./workers.ts";
import type { Workspace } from "./workspace.ts";

export type Request = { workspace: Workspace; name: OperationName; args: Arguments<OperationName> } | "cancel";
export type Reply =
  | { type: "progress"; done: number; total: number }
  | { type: "done"; value: unknown }
  | { type: "cancelled" }
  | { type: "failed"; message: string; isLasting: boolean };

export class SnapshotFailure extends UserError {
  constructor(
    message: string,
    /** Whether a retry would fail in the same way. */
    readonly isLasting: boolean,
  ) {
    super(message);
  }
}

const cancellation = (): Error => new DOMException("It was cancelled.", "AbortError");

export function isCancellation(error: unknown): boolean {
  return error instanceof Error && error.name === "AbortError";
}

/** Without a queue, turns that poll for a store's lock starve its holder. */
class StoreQueues {
  readonly lastOperations = new Map<string, Promise<void>>();
}

export class SnapshotWorker implements Disposable {
  /** Cancels the operation that is waiting in the queue, if there is one. */
  private cancelQueued: (() => void) | undefined;
  private readonly worker = startWorker("snapshot-thread.ts");

  constructor(
    private readonly host: Pick<Host, "instances">,
    private readonly workspace: Workspace,
    private readonly onProgress: OnProgress = () => {},
  ) {}

  readonly run: Snapshots = async <Name extends OperationName>(
    name: Name,
    ...args: Arguments<Name>
  ): Promise<Outcome<Name>> => {
    const { storeDir } = this.workspace;
    const queues = this.host.instances.of(StoreQueues).lastOperations;
    const ahead = queues.get(storeDir) ?? Promise.resolve();
    const outcome = Promise.withResolvers<Outcome<Name>>();
    queues.set(
      storeDir,
      Promise.allSettled([ahead, outcome.promise]).then(() => {}),
    );
    let isWanted = true;
    this.cancelQueued = () => {
      isWanted = false;
      outcome.reject(cancellation());
    };
    void ahead
      .then(() => {
        if (!isWanted) return;
        this.cancelQueued = undefined;
        this.worker.onerror = (event) => outcome.reject(new SnapshotFailure(event.message, true));
        this.worker.onmessage = ({ data }: MessageEvent<Reply>) => {
          if (data.type === "progress") this.onProgress(data.done, data.total);
          else if (data.type === "done") outcome.resolve(data.value as Outcome<Name>);
          else if (data.type === "cancelled") outcome.reject(cancellation());
          else outcome.reject(new SnapshotFailure(data.message, data.isLasting));
        };
        this.worker.postMessage({ workspace: this.workspace, name, args } satisfies Request);
      })
      .catch(outcome.reject);
    return outcome.promise;
  };

  /** Makes the running operation fail soon, at a place where that is safe. */
  cancel(): void {
    this.cancelQueued?.();
    this.worker.postMessage("cancel" satisfies Request);
  }

  [Symbol.dispose](): void {
    this.worker.terminate();
  }
}
