// Reads single paths that snapshots pass over: ignored or large files, and those outside the workspace. Only paths that
// the conversation itself changed are read, so an ignored file that it left alone never enters the store.
import * as fs from "node:fs";
import { resolve } from "node:path";
import { codeOf, isMissing, UserError } from "../../host/errors.ts";
import { isInside, pathKey } from "../../host/paths.ts";
import { MAX_FILE_MIB } from "../../patch/entry.ts";
import { foldersAbove, isOutside, shownPath } from "../names.ts";
import { withPath } from "../restore/apply.ts";
import { withFile } from "../store/chunks.ts";
import { isOutOfSpace } from "../store/disk-space.ts";
import type { Node } from "../store/nodes.ts";
import type { Trees } from "../store/trees.ts";
import { MB, type Workspace } from "../workspace.ts";
import { fileNode, OPEN_PLAIN_FILE } from "./store-files.ts";

/** Rewind never touches Git's files or codEx's own. */
export function isOffLimits({ root, codexHome }: Workspace, path: string): boolean {
  const isWorktreeFile = isInside(root, codexHome) && !isOutside(path);
  const isCodexOwn = isInside(resolve(root, shownPath(path)), codexHome) && !isWorktreeFile;
  return isCodexOwn || path.split("/").map(pathKey).includes(".git");
}

/** A folder's listing gives only its names, and only if `withNames` is set. */
function readNode(trees: Trees, workspace: Workspace, place: string | Buffer, withNames: boolean): Node {
  const stats = fs.lstatSync(place);
  if (stats.isSymbolicLink()) return { kind: "link", target: fs.readlinkSync(place, "latin1") };
  if (stats.isDirectory()) {
    const names = withNames ? fs.readdirSync(place, "latin1").sort() : [];
    const object = trees.write(new Map(names.map((name) => [name, { kind: "unseen", why: "ignored" }])));
    return { kind: "folder", object, mode: stats.mode & 0o7777 };
  }
  if (!stats.isFile()) return { kind: "unseen", why: "special" };
  if (stats.size > Math.max(workspace.maxFileBytes, MAX_FILE_MIB * MB)) return { kind: "unseen", why: "large" };
  const { id, size } = withFile(place, OPEN_PLAIN_FILE, (fd) => trees.objects.putStreaming(fd));
  return fileNode(id, size, stats);
}

/** The workspace's latest snapshot, plus any of `paths` that the snapshot left out. */
export class CurrentState {
  private readonly read = new Map<string, Node | undefined>();

  constructor(
    private readonly trees: Trees,
    private readonly workspace: Workspace,
    readonly root: string,
    paths: Iterable<string>,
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
    return this.reach(path, (place) => readNode(this.trees, this.workspace, place, withNames));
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
