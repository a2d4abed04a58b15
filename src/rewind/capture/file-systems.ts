// The file systems that Linux knows every write to. On a network's, or a virtual machine's shared folder, it does not.
import { statfsSync } from "node:fs";

const LOCAL = new Map([
  [0xef53, { name: "ext4", countsDiskWrites: true }],
  [0x58465342, { name: "xfs", countsDiskWrites: true }],
  [0x9123683e, { name: "btrfs", countsDiskWrites: true }],
  [0xf2f52010, { name: "f2fs", countsDiskWrites: true }],
  [0x794c7630, { name: "overlayfs", countsDiskWrites: false }],
  [0x2fc12fc1, { name: "zfs", countsDiskWrites: false }],
  [0x01021994, { name: "tmpfs", countsDiskWrites: false }],
]);

/** `countsDiskWrites` means that writing a file there shows in a process's `write_bytes`. */
export function fileSystemOf(path: string | Buffer): { countsDiskWrites: boolean } | undefined {
  return process.platform === "linux" ? LOCAL.get(statfsSync(path).type >>> 0) : undefined;
}
