// The thread on which snapshots are taken, so that neither the screen nor the model's stream waits for the disk.
import { codeOf, messageOf, UserError } from "../host/errors.ts";
import { TooLarge } from "./capture/scan.ts";
import { snapshotsOf } from "./operations.ts";
import { occasionally } from "./progress.ts";
import type { Reply, Request } from "./snapshot-worker.ts";

declare const self: Worker;

let cancellation = new AbortController();
const reply = (message: Reply): void => self.postMessage(message);

self.onmessage = async ({ data }: MessageEvent<Request>) => {
  if (data === "cancel") return cancellation.abort();
  cancellation = new AbortController();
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
};
