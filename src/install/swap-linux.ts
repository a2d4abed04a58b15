// Swaps a staged package in by exchanging the two folders, which the kernel does in one step.
import { dlopen } from "bun:ffi";
import { renameSync } from "node:fs";
import { UserError } from "../host/errors.ts";
import { discard } from "./installed.ts";

const SYS_RENAMEAT2 = 316;
const AT_FDCWD = -100;
const RENAME_EXCHANGE = 2;

function exchange(first: string, second: string): void {
  // musl has no wrapper for this call.
  const { syscall } = dlopen("libc.so.6", {
    syscall: { args: ["i64", "i64", "ptr", "i64", "ptr", "i64"], returns: "i64" },
  }).symbols;
  const from = Buffer.from(`${first}\0`);
  const to = Buffer.from(`${second}\0`);
  if (syscall(SYS_RENAMEAT2, AT_FDCWD, from, AT_FDCWD, to, RENAME_EXCHANGE) === 0n) return;
  throw new UserError(`Cannot exchange ${first} for another folder, as happens on NFS. Update with install.sh.`);
}

/** The old package comes back if `prove` rejects. */
export async function swapFolders(folder: string, staged: string, prove: () => Promise<void>): Promise<void> {
  const old = `${folder}.old`;
  renameSync(staged, old);
  try {
    exchange(folder, old);
    await prove().catch((error) => {
      exchange(folder, old);
      throw error;
    });
  } finally {
    discard(old);
  }
}
