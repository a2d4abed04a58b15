// The thread on which snapshots are taken, so that neither the screen nor the model's stream waits for the disk.
import { codeOf, messageOf, UserError } from "../host/errors.ts";
import { TooLarge } from "./capture/scan.ts";
import { type Snapshots, snapshotsOf } from "./operations.ts";
import { occasionally } from "./progress.ts";
import { isCancellation, type Reply, type Request } from "./snapshot-worker.ts";
import type { Job } from "./store/store.ts";

declare const self: Worker;

const reply = (message: Reply): void => self.postMessage(message);

/** The thread serves one workspace, so that an open turn's recorder lasts from one request to the next. */
async function run(
  data: Exclude<Request, "cancel">,
  job: Job = {},
  snapshots: Snapshots = snapshotsOf(data.workspace, job),
): Promise<void> {
  const cancellation = new AbortController();
  self.onmessage = (next: MessageEvent<Request>) =>
    next.data === "cancel" ? cancellation.abort() : run(next.data, job, snapshots);
  job.signal = cancellation.signal;
  job.onProgress = occasionally((done, total) => reply({ type: "progress", done, total }));
  try {
    reply({ type: "done", value: await snapshots(data.name, ...data.args) });
  } catch (error) {
    if (isCancellation(error)) return reply({ type: "cancelled" });
    const isBug = error instanceof Error && !(error instanceof UserError) && !codeOf(error);
    reply({
      type: "failed",
      message: (isBug && error.stack) || messageOf(error),
      isLasting: error instanceof TooLarge,
    });
  }
}

self.onmessage = ({ data }: MessageEvent<Request>) => data !== "cancel" && run(data);
