// The stat worker's thread. It ends when it has checked its folders, or is asked to stop.

import { OpenFolder } from "./capture/open-folder.ts";
import { IGNORED, STAMP_LENGTH } from "./capture/stat-cache.ts";
import type { StatJob } from "./capture/stat-worker.ts";
import { systemPath } from "./names.ts";

declare const self: Worker;

self.onmessage = ({ data: { root, folders, stamps, unchanged, stopRequested } }: MessageEvent<StatJob>) => {
  self.onmessage = null;
  for (const [path, names, start] of folders.reverse()) {
    if (Atomics.load(stopRequested, 0)) return;
    try {
      using folder = new OpenFolder(systemPath(`${root}/${path}`));
      for (const [index, name] of names.split("/").entries()) {
        const at = start + index;
        if (stamps[at * STAMP_LENGTH] !== IGNORED && folder.isUnchanged(name, stamps, at)) unchanged[at] = 1;
      }
    } catch {
      // The folder has gone or cannot be read, which the scan will find for itself.
    }
  }
};
