// A file that is older than an entry, yet nowhere in its snapshot, was moved in from where no snapshot looks.
import type { FileNode } from "../store/nodes.ts";
import type { Trees } from "../store/trees.ts";

export function movedInTest(
  trees: Trees,
  before: string,
  time: number,
): (file: Pick<FileNode, "born" | "inode">) => boolean {
  let inodes: Set<number> | undefined;
  return ({ born, inode }) => {
    if (born >= time) return false;
    inodes ??= new Set(trees.walk(before).flatMap(([, node]) => (node.kind === "file" ? [node.inode] : [])));
    return !inodes.has(inode);
  };
}
