// What a snapshot saw at a path.

export interface FileNode {
  kind: "file";
  object: string;
  size: number;
  mode: number;
  mtime: number;
  /** The inode and `born` tell a file that was moved here from one that was made here. */
  inode: number;
  born: number;
}

/** The reasons for leaving something out that a person is told of. */
export const SKIP_REASONS = ["unreadable", "large", "deep"] as const;
export type SkipReason = (typeof SKIP_REASONS)[number];
export const MAX_DEPTH = 100;

/** Something was there, but the snapshot does not hold it. Such a path is never restored over or deleted. */
export interface UnseenNode {
  kind: "unseen";
  why: "ignored" | "special" | SkipReason;
}

export type Node =
  FileNode | UnseenNode | { kind: "link"; target: string } | { kind: "folder"; object: string; mode: number };

/** What happened at one path. An absent side means that nothing was there. */
export interface Change {
  from?: Node;
  to?: Node;
}

/** Whether the node is a file or a link, which is what people count as files. */
export function isLeaf(node: Node | undefined): boolean {
  return node?.kind === "file" || node?.kind === "link";
}

/** Nodes with the same signature need no restoring. Times and a folder's contents do not count. */
export function signature(node: Node | undefined): string {
  switch (node?.kind) {
    case "file":
      return `file ${node.mode} ${node.object}`;
    case "link":
      return `link ${node.target}`;
    case "folder":
      return `folder ${node.mode}`;
    default:
      return node?.kind ?? "absent";
  }
}

export function isSameNode(a: Node | undefined, b: Node | undefined): boolean {
  return signature(a) === signature(b);
}
