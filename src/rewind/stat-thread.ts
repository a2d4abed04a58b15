// The scout's thread. It ends when it has been through its folders, or is recalled.

import { OpenFolder } from "./capture/open-folder.ts";
import { IGNORED, STAMP_LENGTH } from "./capture/stat-cache.ts";
import type { Errand } from "./capture/stat-worker.ts";
import { systemPath } from "./names.ts";

declare const self: Worker;

self.onmessage = ({ data: { root, folders, stamps, marks, recalled } }: MessageEvent<Errand>) => {
  self.onmessage = null;
  for (const [path, names, start] of folders.reverse()) {
    if (Atomics.load(recalled, 0)) return;
    try {
      using folder = new OpenFolder(systemPath(`${root}/${path}`));
      for (const [index, name] of names.split("/").entries()) {
        const at = start + index;
        if (stamps[at * STAMP_LENGTH] !== IGNORED && folder.isUnchanged(name, stamps, at)) marks[at] = 1;
      }
    } catch {
      // The folder has gone or cannot be read, which the scan will find for itself.
    }
  }
};
