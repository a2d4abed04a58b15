// Carries out a plan. Each file is written beside its place and renamed into it, through folders that are held open,
// so no file is ever half written and no link is ever written through. Only a file that cannot be replaced, such as
// a mount point, is written in place.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { codeOf, isMissing, messageOf, UserError } from "../../host/errors.ts";
import { forbidsReplacing, ifOwner, overwrite } from "../../host/overwrite.ts";
import { HeldFolders } from "../../patch/folders.ts";
import { absolutePath, byPath, isSafePath, parentOf, shownPath, systemPath } from "../names.ts";
import { withFile } from "../store/chunks.ts";
import { type Change, type FileNode, isLeaf, type Node } from "../store/nodes.ts";
import type { Objects } from "../store/objects.ts";
import type { Job } from "../store/store.ts";

export type Unlocked = [folder: string, mode: number][];

const TEMPORARY = ".codex-rewind.tmp";
const OWNER_ACCESS = 0o700;
/** On Windows a folder has no mode, and a file only a read-only flag, which stops it from being replaced. */
const HAS_MODES = process.platform !== "win32";

/** Runs `action` on a path of the workspace, reached without following any link. */
export function withPath<T>(root: string, path: string, action: (place: string | Buffer, temporary: string) => T): T {
  using folders = new HeldFolders(systemPath);
  const place = folders.reach(absolutePath(root, path));
  return action(systemPath(place), `${dirname(place)}/${TEMPORARY}`);
}

/** Whether nobody has saved, replaced or created the entry at `place` since `node` was read. */
function isUnchanged(place: string | Buffer, node: Node | undefined): boolean {
  const stats = fs.lstatSync(place, { throwIfNoEntry: false });
  switch (node?.kind) {
    case "file":
      return stats?.ino === node.inode && stats.size === node.size && stats.mtimeMs === node.mtime;
    case "link":
      return stats?.isSymbolicLink() === true && fs.readlinkSync(place, "latin1") === node.target;
    case "folder":
      return stats?.isDirectory() === true;
    default:
      return !stats;
  }
}

export function requireUnchanged(place: string | Buffer, node: Node | undefined): void {
  if (!isUnchanged(place, node)) throw new UserError("it changed just now");
}

function setMode(root: string, folder: string, mode: number): void {
  if (!HAS_MODES) return;
  const flags = fs.constants.O_DIRECTORY | fs.constants.O_NOFOLLOW;
  withPath(root, folder, (place) => withFile(place, flags, (fd) => fs.fchmodSync(fd, mode)));
}

function setModeAndTime(fd: number, file: FileNode): void {
  fs.fchmodSync(fd, file.mode);
  fs.futimesSync(fd, Date.now() / 1000, file.mtime / 1000);
}

/** On a read-only file system, even removing what is not there fails. */
function removeTemporary(temporary: string): void {
  if (fs.lstatSync(temporary, { throwIfNoEntry: false })) fs.rmSync(temporary);
}

function writeFile(objects: Objects, path: string, file: FileNode, owner: fs.Stats): void {
  withFile(path, "wx", (fd) => {
    objects.check(file.object, fd);
    // Root, as in a container, must not take the user's files for its own.
    if (fs.fstatSync(fd).uid === 0) fs.fchownSync(fd, owner.uid, owner.gid);
    setModeAndTime(fd, file);
  });
}

function replace(
  objects: Objects,
  place: string | Buffer,
  temporary: string,
  existing: Node | undefined,
  node: Node,
): void {
  removeTemporary(temporary);
  if (node.kind === "link") fs.symlinkSync(systemPath(node.target), temporary);
  if (node.kind === "file")
    writeFile(objects, temporary, node, existing ? fs.lstatSync(place) : fs.statSync(dirname(temporary)));
  requireUnchanged(place, existing);
  if (!HAS_MODES && existing) fs.chmodSync(place, OWNER_ACCESS);
  fs.renameSync(temporary, place);
}

function overwriteFile(objects: Objects, place: string | Buffer, existing: FileNode, file: FileNode): void {
  requireUnchanged(place, existing);
  overwrite(place, objects.read(file.object), (fd) => ifOwner(fd, () => setModeAndTime(fd, file)));
}

function writeLeaf(
  objects: Objects,
  place: string | Buffer,
  temporary: string,
  existing: Node | undefined,
  node: Node,
): void {
  try {
    replace(objects, place, temporary, existing, node);
  } catch (error) {
    if (!forbidsReplacing(error) || existing?.kind !== "file" || node.kind !== "file") throw error;
    removeTemporary(temporary);
    overwriteFile(objects, place, existing, node);
  }
}

function remove(place: string | Buffer, { from, to }: Change): void {
  requireUnchanged(place, from);
  try {
    if (from?.kind === "folder") fs.rmdirSync(place);
    else fs.unlinkSync(place);
  } catch (error) {
    // Something has appeared in the folder since the plan was made, and stays.
    if (codeOf(error) !== "ENOTEMPTY" || to) throw error;
  }
}

/** Gives the modification time for a file that is about to be written. */
export type FileTime = (path: string, file: FileNode, existing: Node | undefined) => number;

/** Folders come first, and files follow from the oldest to the newest, so that new times keep the order of the old. */
function writingOrder({ to }: Change): number {
  return to?.kind === "file" ? to.mtime : Number.MIN_SAFE_INTEGER;
}

export function applyChanges(
  objects: Objects,
  root: string,
  changes: Map<string, Change>,
  unlocked: Unlocked,
  timeOf: FileTime,
  job: Job,
): void {
  const ordered = [...changes].sort(byPath);
  const inPlace = ({ from, to }: Change) =>
    (isLeaf(from) && isLeaf(to)) || (from?.kind === "folder" && to?.kind === "folder");
  const removals = ordered.filter(([, change]) => change.from && !inPlace(change)).reverse();
  const additions = ordered.filter(([, { to }]) => to).sort(([, a], [, b]) => writingOrder(a) - writingOrder(b));
  const modes = new Map(unlocked);
  let done = 0;
  const each = (path: string, action: Parameters<typeof withPath<void>>[2]) => {
    try {
      withPath(root, path, action);
    } catch (error) {
      throw new UserError(`Cannot restore ${shownPath(path)}: ${codeOf(error) ?? messageOf(error)}.`);
    }
    job.onProgress?.(++done, removals.length + additions.length);
  };

  for (const [folder, mode] of unlocked) setMode(root, folder, mode | OWNER_ACCESS);
  for (const [path, change] of removals) {
    each(path, (place) => remove(place, change));
    modes.delete(path);
  }
  for (const [path, change] of additions) {
    const { from, to } = change;
    each(path, (place, temporary) => {
      if (to?.kind === "folder") modes.set(path, to.mode);
      if (to?.kind === "folder" && !inPlace(change)) fs.mkdirSync(place, to.mode | OWNER_ACCESS);
      const node = to?.kind === "file" ? { ...to, mtime: timeOf(path, to, from) } : to;
      if (node && isLeaf(node)) writeLeaf(objects, place, temporary, inPlace(change) ? from : undefined, node);
    });
  }
  for (const [folder, mode] of [...modes].sort(([a], [b]) => (a < b ? 1 : -1))) setMode(root, folder, mode);
}

/** Removes the temporary file of an interrupted restore, and locks the folders that it unlocked. */
export function cleanUpAfterRestore(root: string, paths: string[], unlocked: Unlocked): void {
  const ifStillThere = (action: () => void) => {
    try {
      action();
    } catch (error) {
      if (!isMissing(error) && !(error instanceof UserError)) throw error;
    }
  };
  for (const path of new Map(paths.map((each) => [parentOf(each), each])).values()) {
    ifStillThere(() => withPath(root, path, (_, temporary) => removeTemporary(temporary)));
  }
  for (const [folder, mode] of unlocked.toReversed()) {
    if (!folder || isSafePath(folder)) ifStillThere(() => setMode(root, folder, mode));
  }
}
