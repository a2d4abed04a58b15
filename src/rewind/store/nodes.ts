// What a snapshot saw at a path.
import * as v from "valibot";
import { isSafePath } from "../names.ts";
import { OBJECT_ID } from "./objects.ts";

/** The reasons for leaving something out that a person is told of. */
export const SKIP_REASONS = ["unreadable", "large", "deep"] as const;
export type SkipReason = (typeof SKIP_REASONS)[number];

export const ObjectId = v.pipe(v.string(), v.regex(OBJECT_ID));
export const StoredPath = v.pipe(v.string(), v.check(isSafePath));

export type FileNode = v.InferOutput<typeof FileNode>;
const FileNode = v.object({
  kind: v.literal("file"),
  object: ObjectId,
  size: v.number(),
  mode: v.number(),
  mtime: v.number(),
  /** The inode and `born` tell a file that was moved here from one that was made here. */
  inode: v.number(),
  born: v.number(),
});

/** Something was there, but the snapshot does not hold it. Such a path is never restored over or deleted. */
export type UnseenNode = v.InferOutput<typeof UnseenNode>;
const UnseenNode = v.object({ kind: v.literal("unseen"), why: v.picklist(["ignored", "special", ...SKIP_REASONS]) });

export const IGNORED_NODE: UnseenNode = { kind: "unseen", why: "ignored" };

export type Node = v.InferOutput<typeof Node>;
export const Node = v.variant("kind", [
  FileNode,
  v.object({ kind: v.literal("folder"), object: ObjectId, mode: v.number() }),
  v.object({ kind: v.literal("link"), target: v.string() }),
  UnseenNode,
]);

/** What happened at one path. An absent side means that nothing was there. */
export type Change = v.InferOutput<typeof Change>;
export const Change = v.object({ from: v.optional(Node), to: v.optional(Node) });

export function isIgnoredNode(node: Node | undefined): boolean {
  return node?.kind === "unseen" && node.why === "ignored";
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

/** Whether a file or a link was changed, made or removed. */
export function changesLeaf({ from, to }: Change): boolean {
  return isLeaf(from) || isLeaf(to);
}
