// Finding a program as a Windows shell would, but never in the current folder.
import { lstatSync } from "node:fs";
import { win32 } from "node:path";

export type IsFile = (path: string) => boolean;

/** The alias of a Store app cannot be followed, so links are not. */
export const isFile: IsFile = (path) => {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === false;
  } catch {
    return false;
  }
};

export function foldersOf(searchPath = ""): string[] {
  return searchPath.replaceAll('"', "").split(";").filter(Boolean);
}

function isFullPath(path: string): boolean {
  return /^([a-z]:[\\/]|\\\\)/i.test(path);
}

export function findOnPath(names: string[], folders: string[], exists: IsFile): string | undefined {
  return folders
    .filter(isFullPath)
    .flatMap((folder) => names.map((name) => win32.join(folder, name)))
    .find(exists);
}

/** `C:\Tools\Git.EXE` is `git`. */
export function programName(path: string): string {
  const name = win32.basename(path).toLowerCase();
  return name.replace(/\.(exe|com|cmd|bat|ps1)$/, "");
}
