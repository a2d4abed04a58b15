// Keeps snapshots from taking the last space on their disk, which threads and the person's own files need too.
import { statfsSync } from "node:fs";
import { codeOf, UserError } from "../../host/errors.ts";
import { MB } from "../workspace.ts";

/** The reserve is a fifth of the disk, and at most this much. */
const LARGEST_RESERVE = { bytes: 1024 * MB, files: 10_000 };
const RESERVED_SHARE = 1 / 5;
/** Inside the reserve, a small snapshot is still taken, so that the turn which filled the disk can be rewound. */
const SMALL_SHARE = 1 / 100;
/** Other programs fill the disk too, so it is measured again after this much has been written. */
const MEASURE_EVERY_BYTES = 32 * MB;
/** A pack that replaces others may take this much of the free space, since it soon gives more back. */
const BRIEF_SHARE = 0.9;
const BLOCK_BYTES = 4096;

export function diskSize(bytes: number): number {
  return Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES;
}

class DiskTooFull extends UserError {}

export function isOutOfSpace(error: unknown): boolean {
  return error instanceof DiskTooFull || codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT";
}

/** How much more may be taken, of bytes or of inodes. */
function allowance(free: number, total: number, largestReserve: number, taken: number): number {
  return Math.max(free - Math.min(total * RESERVED_SHARE, largestReserve), free * SMALL_SHARE - taken);
}

/** Counts what one operation writes. The disk is asked only when the last answer has been used up. */
export class DiskSpace {
  private readonly taken = { bytes: 0, files: 0 };
  private allowed = { bytes: 0, files: 0 };
  /** What was free when the disk was last measured, less what has been taken since. */
  private free = { bytes: Infinity, files: Infinity };

  constructor(private readonly folder: string) {}

  fits(bytes: number): boolean {
    if (bytes <= this.allowed.bytes && this.allowed.files >= 1) return true;
    const { bsize, bavail, blocks, ffree, files } = statfsSync(this.folder);
    // The disk does not yet show the writes that are under way.
    this.free = { bytes: Math.min(bavail * bsize, this.free.bytes), files: Math.min(ffree, this.free.files) };
    // A file system that has no fixed number of blocks or inodes reports a total of zero.
    const room = blocks
      ? allowance(this.free.bytes, blocks * bsize, LARGEST_RESERVE.bytes, this.taken.bytes)
      : Infinity;
    this.allowed = {
      bytes: Math.min(room, MEASURE_EVERY_BYTES),
      files: files > 0 ? allowance(this.free.files, files, LARGEST_RESERVE.files, this.taken.files) : Infinity,
    };
    return bytes <= room && this.allowed.files >= 1;
  }

  fitsBriefly(bytes: number): boolean {
    const { bsize, bavail, blocks } = statfsSync(this.folder);
    return blocks === 0 || bytes <= bavail * bsize * BRIEF_SHARE;
  }

  require(bytes: number): void {
    if (this.fits(bytes)) return;
    throw new DiskTooFull(
      `The snapshot would fill the disk of ${this.folder}. Free some space, ignore large files, or run \`codex rewind gc\`.`,
    );
  }

  /** Counts a write that is about to be made, or throws if it does not fit. */
  take(bytes: number, files: number): void {
    this.require(bytes);
    this.taken.bytes += bytes;
    this.taken.files += files;
    for (const left of [this.allowed, this.free]) {
      left.bytes -= bytes;
      left.files -= files;
    }
  }
}
