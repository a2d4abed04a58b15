// A file's name is bytes, and need not be UTF-8. Inside rewind, a path is a string with one character for each byte,
// relative to the workspace and joined by slashes. The path of a patched file outside the workspace is absolute.
import { relative, sep } from "node:path";
import { isInside } from "../host/paths.ts";

/** On Windows, a backslash separates too, and a colon names a drive or a stream. */
const UNSAFE = sep === "/" ? /[/\0\u0100-\uffff]/ : /[/\\:\0\u0100-\uffff]/;

const ABSOLUTE = sep === "/" ? /^\// : /^(\/|[a-z]:)/i;

export function isOutside(path: string): boolean {
  return ABSOLUTE.test(path);
}

/** `root` is the workspace, spelled as the system spells it. */
export function absolutePath(root: string, path: string): string {
  return isOutside(path) ? path : path ? `${toBytePath(root)}/${path}` : toBytePath(root);
}

export function toBytePath(path: string): string {
  return Buffer.from(path.replaceAll(sep, "/")).toString("latin1");
}

export function shownPath(path: string): string {
  return Buffer.from(path, "latin1").toString();
}

export function systemPath(path: string): string | Buffer {
  return /[\x80-\xff]/.test(path) ? Buffer.from(path, "latin1") : path;
}

export function childOf(folder: string, name: string): string {
  return folder ? `${folder}/${name}` : name;
}

export function parentOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

/** The folders above a path, outermost first, without the workspace itself. */
export function foldersAbove(path: string): string[] {
  const parent = parentOf(path);
  return parent ? [...foldersAbove(parent), parent] : [];
}

/** Rejects a name that could lead out of its folder, since a store can be edited by hand. */
export function isSafeName(name: string): boolean {
  return name !== "" && name !== "." && name !== ".." && !UNSAFE.test(name);
}

export function isSafePath(path: string): boolean {
  return path.replace(ABSOLUTE, "").replace(/^\//, "").split("/").every(isSafeName);
}

/** The path by which rewind knows a file, given as the system spells it. */
export function pathIn(root: string, absolute: string): string {
  return toBytePath(isInside(absolute, root) ? relative(root, absolute) : absolute);
}

/** Whether `path` is `folder`, or lies under it. */
export function isWithin(path: string, folder: string): boolean {
  return folder === "" ? !isOutside(path) : path === folder || path.startsWith(`${folder}/`);
}

/** Orders entries whose first member is a path. */
export function byPath([a]: [string, ...unknown[]], [b]: [string, ...unknown[]]): number {
  return a < b ? -1 : 1;
}
