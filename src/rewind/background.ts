// Runs a workspace's snapshot operations on another thread, one at a time.
import { UserError } from "../host/errors.ts";
import type { Arguments, OperationName, Outcome, Snapshots } from "./operations.ts";
import type { OnProgress } from "./progress.ts";
import type { Workspace } from "./workspace.ts";

export type Request = { workspace: Workspace; name: OperationName; args: Arguments<OperationName> } | "cancel";
export type Reply =
  | { type: "progress"; done: number; total: number }
  | { type: "done"; value: unknown }
  | { type: "failed"; message: string; isLasting: boolean };

export class SnapshotFailure extends UserError {
  constructor(
    message: string,
    /** It would fail again in the same way. */
    readonly isLasting: boolean,
  ) {
    super(message);
  }
}

export class Background implements Disposable {
  // build.ts names the worker as a second entry point, by its path under src/.
  private readonly worker = new Worker(
    Bun.isStandaloneExecutable ? "./rewind/worker.ts" : new URL("./worker.ts", import.meta.url).href,
  );

  constructor(
    private readonly workspace: Workspace,
    private readonly onProgress: OnProgress,
  ) {}

  readonly run: Snapshots = <Name extends OperationName>(name: Name, ...args: Arguments<Name>) =>
    new Promise<Outcome<Name>>((resolve, reject) => {
      this.worker.onerror = (event) => reject(new SnapshotFailure(event.message, true));
      this.worker.onmessage = ({ data }: MessageEvent<Reply>) => {
        if (data.type === "progress") this.onProgress(data.done, data.total);
        else if (data.type === "done") resolve(data.value as Outcome<Name>);
        else reject(new SnapshotFailure(data.message, data.isLasting));
      };
      this.worker.postMessage({ workspace: this.workspace, name, args } satisfies Request);
    });

  /** Makes the running operation fail soon, at a place where that is safe. */
  cancel(): void {
    this.worker.postMessage("cancel" satisfies Request);
  }

  [Symbol.dispose](): void {
    this.worker.terminate();
  }
}
