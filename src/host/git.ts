// What codEx needs to know about a repository, read from its files. Git itself is never run here, because a
// repository's config can make it run the repository's code.
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { readStart } from "./documents.ts";
import { isFolder } from "./files.ts";
import { ancestors } from "./paths.ts";

/** Each of Git's files that is read here holds one path or one name. */
const readPointer = (path: string): string | undefined => readStart(path, 2 ** 16)?.toString();

/** The folder that holds a working tree's HEAD. In a linked worktree or a submodule, `.git` is a file that names it. */
function gitDirOf(root: string): string | undefined {
  const dotGit = join(root, ".git");
  if (!existsSync(dotGit)) return undefined;
  if (isFolder(dotGit)) return existsSync(join(dotGit, "HEAD")) ? dotGit : undefined;
  const named = readPointer(dotGit)?.match(/^gitdir: *(.+)/)?.[1];
  return named && resolve(root, named.trim());
}

export interface Repository {
  /** The top of the working tree. */
  root: string;
  gitDir: string;
  /** The top of the main working tree, which differs from `root` in a linked worktree. */
  mainRoot: string;
}

export function findRepository(folder: string): Repository | undefined {
  for (const root of ancestors(folder)) {
    const gitDir = gitDirOf(root);
    if (!gitDir) continue;
    // Anyone can claim to be a worktree of a trusted repository. Only the repository's link back proves it.
    const linksBack =
      basename(dirname(gitDir)) === "worktrees" &&
      resolve(gitDir, readPointer(join(gitDir, "gitdir"))?.trim() ?? "") === join(root, ".git");
    return { root, gitDir, mainRoot: linksBack ? resolve(gitDir, "../../..") : root };
  }
  return undefined;
}

export function currentBranch(repository: Repository): string | undefined {
  return readPointer(join(repository.gitDir, "HEAD"))?.match(/^ref: refs\/heads\/(.+)/)?.[1];
}
