// Git worktrees for threads, under $CODEX_HOME/worktrees. Git must write here, so it runs outside the sandbox, and
// every way in which a repository could make it run a program is turned off: hooks, filters, fsmonitor and fetching.
import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { loadConfig } from "../config/load.ts";
import { Programs } from "../extensions/programs.ts";
import { messageOf, UserError } from "../host/errors.ts";
import { isFolder, makePrivateFolder } from "../host/files.ts";
import { findRepository } from "../host/git.ts";
import { LIST_CONFIG_KEYS, NO_FETCHING, NO_HOOKS, programsOff } from "../host/git-flags.ts";
import type { Host } from "../host/host.ts";
import { packageFolder } from "../install/layout.ts";
import type { ConfigRequest } from "../protocol/settings.ts";
import type { NewWorktree, Worktree } from "../protocol/workspace.ts";

const GIT_SECONDS = 600;
const GIT_ENV = {
  ...{ GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined, GIT_CONFIG: undefined },
  ...NO_FETCHING,
};

type Git = (folder: string, ...args: string[]) => Promise<string>;

function gitThrough(programs: Programs, host: Host): Git {
  return async (folder, ...args) => {
    // Started elsewhere, so that a relative entry of PATH cannot find the repository's own `git`.
    const job = { argv: ["git", "-C", folder, ...NO_HOOKS, ...args], cwd: packageFolder(host), env: GIT_ENV };
    const { status, stdout, stderr } = await programs.run({ ...job, timeoutSec: GIT_SECONDS });
    if (status !== 0) throw new UserError(stderr.trim() || `Git exited with status ${status}.`);
    return stdout;
  };
}

/** Resolves to what the person should know about the checkout. */
async function checkOut(git: Git, source: string, root: string): Promise<string[]> {
  const offIn = async (folder: string) => programsOff(await git(folder, ...LIST_CONFIG_KEYS));
  await git(source, ...(await offIn(source)), "worktree", "add", "--detach", "--no-checkout", root, "HEAD");
  // Conditional includes can give the new worktree a config of its own.
  const off = await offIn(root);
  await git(root, ...off, `--work-tree=${root}`, "reset", "--hard", "--quiet", "--no-recurse-submodules");
  const filtered = await git(root, ...off, "ls-files", "--", ".", ":(exclude,attr:!filter)");
  return filtered ? ["Git's filters were not run, so files such as those of Git LFS are as Git stores them."] : [];
}

/** A checkout of the folder's HEAD commit, on no branch. */
export async function createWorktree(host: Host, request: ConfigRequest): Promise<NewWorktree> {
  const config = loadConfig(host, request);
  if (!config.features.worktrees) throw new UserError("Worktrees are off. Run `codex features enable worktrees`.");
  const repository = findRepository(config.cwd);
  if (!repository) throw new UserError(`A worktree needs a Git repository, and ${config.cwd} is not in one.`);
  if (
    config.trust === "untrusted" &&
    loadConfig(host, { ...request, cwd: repository.mainRoot }).trust !== "untrusted"
  ) {
    throw new UserError(
      `${config.cwd} is untrusted, but a worktree would have the trust of ${repository.mainRoot}. Work here instead.`,
    );
  }
  if ((await listWorktrees(host, request)).length === 0) {
    throw new UserError(`A worktree needs Git, and a commit that it can read in ${repository.root}.`);
  }
  makePrivateFolder(join(host.codexHome, "worktrees"));
  const holder = realpathSync.native(mkdtempSync(join(host.codexHome, "worktrees", "w")));
  const root = join(holder, basename(repository.mainRoot));
  await using programs = new Programs(host, config);
  const git = gitThrough(programs, host);
  try {
    const notes = await checkOut(git, repository.root, root);
    const cwd = join(root, relative(repository.root, config.cwd));
    const note = `Working in a new worktree at ${root}. Uncommitted changes stay behind in ${repository.root}.`;
    return { cwd: isFolder(cwd) && realpathSync.native(cwd) === cwd ? cwd : root, notes: [note, ...notes] };
  } catch (error) {
    if (existsSync(root)) await git(repository.root, "worktree", "remove", "--force", root).catch(() => {});
    rmSync(holder, { recursive: true, force: true });
    throw new UserError(`Cannot make a worktree of ${repository.root}: ${messageOf(error)}`);
  }
}

/** The main one first. Empty where no worktree can be made. */
export async function listWorktrees(host: Host, request: ConfigRequest): Promise<Worktree[]> {
  const config = loadConfig(host, request);
  const repository = findRepository(config.cwd);
  if (!repository || !config.features.worktrees) return [];
  await using programs = new Programs(host, config);
  const listing = await gitThrough(programs, host)(repository.root, "worktree", "list", "--porcelain").catch(() => "");
  const entries = listing.matchAll(/^worktree (.+)\nHEAD (?!0+\n)\w+\n(?:branch refs\/heads\/(.+))?/gm);
  return [...entries]
    .map(([, root = "", branch = null]) => ({ root: resolve(root), branch }))
    .filter(({ root }) => isFolder(root));
}
