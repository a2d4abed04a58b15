// What has changed in a repository, as Git sees it.
import { readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../host/errors.ts";
import { headerName, unifiedDiff } from "../patch/diff.ts";
import type { LineCounts, UncommittedChanges } from "../protocol/workspace.ts";
import { entryAt } from "../sandbox/access-map.ts";
import { MAX_OUTPUT_MB, type ReadOnlyGit, tooLarge } from "./git.ts";

const DIFF = ["diff", "--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/"];
const DEFAULT_BRANCHES = ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"];

/** Untracked files as Git would show them once added. `leaveOut` gives the text for one that is past the limit. */
async function untrackedDiff(git: ReadOnlyGit, leaveOut: (bytes: number) => string): Promise<string> {
  const { root } = git.requireRepository();
  const paths = (await git.run("ls-files", "-z", "--others", "--exclude-standard")).split("\0").filter(Boolean);
  let room = MAX_OUTPUT_MB * 2 ** 20;
  function diffOf(path: string): string {
    const label = (side: string) => headerName(`${side}/${path}`);
    const heading = `diff --git ${label("a")} ${label("b")}\n`;
    const file = join(root, path);
    const stats = entryAt(file);
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return `${heading}Not a regular file\n`;
    if (stats.size > room) return heading + leaveOut(stats.size);
    let content: Buffer;
    try {
      content = stats.isFile() ? readFileSync(file) : readlinkSync(file, "buffer");
    } catch {
      return `${heading}Cannot be read\n`;
    }
    const mode = stats.isSymbolicLink() ? "120000" : stats.mode & 0o100 ? "100755" : "100644";
    const header = `${heading}new file mode ${mode}\n`;
    if (content.includes(0)) return `${header}Binary files /dev/null and ${label("b")} differ\n`;
    room -= stats.size;
    return stats.size === 0
      ? header
      : `${header}--- /dev/null\n+++ ${label("b")}\n${unifiedDiff("", content.toString())}`;
  }
  return paths.map(diffOf).join("");
}

export async function uncommitted(git: ReadOnlyGit): Promise<UncommittedChanges | null> {
  if (!git.repository) return null;
  const [staged, unstaged, untracked] = await Promise.all([
    git.run(...DIFF, "--cached"),
    git.run(...DIFF),
    untrackedDiff(git, (bytes) => `Not shown: ${bytes} bytes\n`),
  ]);
  return { staged, unstaged, untracked };
}

/** Counts what the branch has committed since it left the default one. */
export async function branchLines(git: ReadOnlyGit): Promise<LineCounts | null> {
  if (!git.repository) return null;
  const refs = await git.run("for-each-ref", ...DEFAULT_BRANCHES);
  const base = DEFAULT_BRANCHES.find((ref) => refs.includes(`\t${ref}\n`));
  if (!base) return null;
  const files = (await git.run(...DIFF, "--numstat", `${base}...HEAD`)).split("\n");
  const sum = (column: number) => files.reduce((total, file) => total + (Number(file.split("\t")[column]) || 0), 0);
  return { added: sum(0), removed: sum(1) };
}

/** A client may apply this diff, so it is whole or it is an error. */
export async function toRemote(git: ReadOnlyGit): Promise<{ sha: string; diff: string }> {
  const unpushed = await git.run("rev-list", "--boundary", "HEAD", "--not", "--remotes");
  const sha = unpushed ? /^-(\w+)/m.exec(unpushed)?.[1] : (await git.run("rev-parse", "HEAD")).trim();
  if (!sha) throw new UserError(`No remote has any commit of the current branch in ${git.repository?.root}.`);
  const untracked = untrackedDiff(git, () => {
    throw tooLarge();
  });
  return { sha, diff: (await Promise.all([git.run(...DIFF, sha), untracked])).join("") };
}
