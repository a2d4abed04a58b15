// The thread on which snapshots are taken, so that neither the screen nor the model's stream waits for the disk.
import { codeOf, messageOf, UserError } from "../host/errors.ts";
import { TooLarge } from "./capture/scan.ts";
import { snapshotsOf } from "./operations.ts";
import { occasionally } from "./progress.ts";
import type { Reply, Request } from "./snapshot-worker.ts";

declare const self: Worker;

const reply = (message: Reply): void => self.postMessage(message);

async function run(data: Exclude<Request, "cancel">): Promise<void> {
  const cancellation = new AbortController();
  self.onmessage = (next: MessageEvent<Request>) => (next.data === "cancel" ? cancellation.abort() : run(next.data));
  const onProgress = occasionally((done, total) => reply({ type: "progress", done, total }));
  try {
    const snapshots = snapshotsOf(data.workspace, { signal: cancellation.signal, onProgress });
    reply({ type: "done", value: await snapshots(data.name, ...data.args) });
  } catch (error) {
    const isBug = error instanceof Error && !(error instanceof UserError) && !codeOf(error);
    reply({
      type: "failed",
      message: (isBug && error.stack) || messageOf(error),
      isLasting: error instanceof TooLarge,
    });
  }
}

self.onmessage = ({ data }: MessageEvent<Request>) => data !== "cancel" && run(data);
