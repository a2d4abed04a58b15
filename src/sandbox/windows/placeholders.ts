// Keeps protected paths in place while a command runs. Only what exists can have permissions, so an empty folder stands
// in for a missing one. Windows refuses to remove it while anyone holds it, so the last one out does.
import { mkdirSync, rmdirSync } from "node:fs";
import { dirname } from "node:path";
import { kernel, pin, SHARE_READ, widePath } from "../../host/windows/kernel.ts";
import { entryAt } from "../access-map.ts";
import type { Confinement } from "./plan.ts";

/** The hidden and system attributes, which mark a placeholder. */
const MARK = 0x6;

function removeIfPlaceholder(path: string): void {
  try {
    if ((kernel().GetFileAttributesW(widePath(path)) & MARK) === MARK) rmdirSync(path);
  } catch {
    // Another command holds the folder, or someone has put it to use.
  }
}

function hold(owner: DisposableStack, path: string): void {
  if (!entryAt(dirname(path))) hold(owner, dirname(path));
  if (!entryAt(path)) {
    mkdirSync(path, { recursive: true });
    kernel().SetFileAttributesW(widePath(path), MARK);
  }
  owner.defer(() => removeIfPlaceholder(path));
  pin(owner, path);
}

export function holdProtectedPaths(owner: DisposableStack, { kept, links }: Confinement): void {
  for (const path of kept) hold(owner, path);
  for (const link of links) pin(owner, link, SHARE_READ);
}
