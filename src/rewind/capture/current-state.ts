// Reads single paths that snapshots pass over: ignored or large files, and those outside the workspace. Only paths that
// the conversation itself changed are read, so an ignored file that it left alone never enters the store.
import * as fs from "node:fs";
import { resolve } from "node:path";
import { codeOf, isMissing, UserError } from "../../host/errors.ts";
import { isSettled } from "../../host/file-times.ts";
import { isInside, pathKey } from "../../host/paths.ts";
import { MAX_FILE_MIB } from "../../patch/entry.ts";
import { foldersAbove, isOutside, shownPath } from "../names.ts";
import { withPath } from "../restore/apply.ts";
import { withFile } from "../store/chunks.ts";
import { isOutOfSpace } from "../store/disk-space.ts";
import type { FileNode, Node } from "../store/nodes.ts";
import type { Objects } from "../store/objects.ts";
import type { Trees } from "../store/trees.ts";
import { MB, type Workspace } from "../workspace.ts";
import { fileNode, OPEN_PLAIN_FILE } from "./store-files.ts";

/** Rewind never touches Git's files or codEx's own. */
export function isOffLimits({ root, codexHome }: Workspace, path: string): boolean {
  const isWorktreeFile = isInside(root, codexHome) && !isOutside(path);
  const isCodexOwn = isInside(resolve(root, shownPath(path)), codexHome) && !isWorktreeFile;
  return isCodexOwn || path.split("/").map(pathKey).includes(".git");
}

/** The files that have been read into the store, so that one whose stamp is the same is not read again. */
export class StoredFiles {
  private readonly byPath = new Map<string, { node: FileNode; ctimeMs: number }>();

  nodeOf(objects: Objects, path: string, place: string | Buffer, stats: fs.Stats): FileNode {
    const known = this.byPath.get(path);
    const isUnchanged = known?.ctimeMs === stats.ctimeMs && known.node.inode === stats.ino;
    // Another process may have pruned the object since.
    if (isUnchanged && objects.has(known.node.object, stats.size)) return known.node;
    const readAt = Date.now();
    const { id, size } = withFile(place, OPEN_PLAIN_FILE, (fd) => objects.putStreaming(fd));
    const node = fileNode(id, size, stats);
    if (isSettled(stats, readAt)) this.byPath.set(path, { node, ctimeMs: stats.ctimeMs });
    return node;
  }
}

/** The workspace's latest snapshot, plus any of `paths` that the snapshot left out. */
export class CurrentState {
  private readonly read = new Map<string, Node | undefined>();

  constructor(
    private readonly trees: Trees,
    private readonly workspace: Workspace,
    readonly root: string,
    paths: Iterable<string>,
    private readonly storedFiles = new StoredFiles(),
  ) {
    const isUnseen = (path: string) => trees.at(root, path)?.kind === "unseen" && !isOffLimits(workspace, path);
    const wanted = new Set([...paths].filter(isUnseen));
    for (const path of wanted) this.read.set(path, this.readPath(path, true));
    for (const folder of new Set([...wanted].flatMap(foldersAbove))) {
      if (!this.read.has(folder) && isUnseen(folder)) this.read.set(folder, this.readFolderAbove(folder));
    }
  }

  at(path: string): Node | undefined {
    return this.read.has(path) ? this.read.get(path) : this.trees.at(this.root, path);
  }

  isBeyondSnapshot(path: string): boolean {
    return this.read.has(path);
  }

  private readPath(path: string, withNames: boolean): Node | undefined {
    return this.reach(path, (place) => this.readNode(path, place, withNames));
  }

  /** A folder's listing gives only its names, and only if `withNames` is set. */
  private readNode(path: string, place: string | Buffer, withNames: boolean): Node {
    const { trees, workspace } = this;
    const stats = fs.lstatSync(place);
    if (stats.isSymbolicLink()) return { kind: "link", target: fs.readlinkSync(place, "latin1") };
    if (stats.isDirectory()) {
      const names = withNames ? fs.readdirSync(place, "latin1").sort() : [];
      const object = trees.write(new Map(names.map((name) => [name, { kind: "unseen", why: "ignored" }])));
      return { kind: "folder", object, mode: stats.mode & 0o7777 };
    }
    if (!stats.isFile()) return { kind: "unseen", why: "special" };
    if (stats.size > Math.max(workspace.maxFileBytes, MAX_FILE_MIB * MB)) return { kind: "unseen", why: "large" };
    return this.storedFiles.nodeOf(trees.objects, path, place, stats);
  }

  /** A file that has taken a folder's place is not the conversation's, and so is not stored. */
  private readFolderAbove(path: string): Node | undefined {
    return this.reach(path, (place) =>
      fs.lstatSync(place).isDirectory() ? this.readPath(path, false) : { kind: "unseen", why: "special" },
    );
  }

  private reach(path: string, read: (place: string | Buffer) => Node | undefined): Node | undefined {
    try {
      return withPath(this.workspace.root, path, read);
    } catch (error) {
      if (isOutOfSpace(error) || !(codeOf(error) || error instanceof UserError)) throw error;
      return isMissing(error) ? undefined : { kind: "unseen", why: "unreadable" };
    }
  }
}
