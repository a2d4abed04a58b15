// What has changed in a thread's folder. A repository's config can make Git run the repository's programs, so Git runs
// in a read-only sandbox, whatever the thread itself may do. Where there is no sandbox, it runs only under full access.
import { readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import type { Thread } from "../agent/thread/thread.ts";
import { UserError } from "../host/errors.ts";
import { findRepository } from "../host/git.ts";
import type { Host } from "../host/host.ts";
import { unifiedDiff } from "../patch/diff.ts";
import type { LineCounts, UncommittedChanges } from "../protocol/workspace.ts";
import { SnapshotWorker } from "../rewind/snapshot-worker.ts";
import { workspaceOf } from "../rewind/workspace.ts";
import { userTurns } from "../rollout/transcript.ts";
import { entryAt } from "../sandbox/access-map.ts";
import { SandboxUnavailable } from "../sandbox/errors.ts";
import { type SandboxPolicy, sandboxPolicy } from "../sandbox/policy.ts";
import type { Flavour } from "../sandbox/rules/dialect.ts";

const GIT = "git --no-optional-locks -c core.fsmonitor=false -c core.quotePath=false";
const DIFF = "diff --no-color --no-ext-diff --no-textconv --src-prefix=a/ --dst-prefix=b/";
const DEFAULT_BRANCHES = ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"];
const TIME_LIMIT_MS = 60_000;
const MAX_DIFF_MB = 64;

const tooLarge = (): UserError => new UserError(`The changes come to over ${MAX_DIFF_MB} MB, which is the limit.`);

/** A command's two streams arrive as one, so Git's complaints are held back unless it fails. */
function scriptFor(command: string, shell: Flavour): string {
  if (shell === "powershell") return `${command} 2>$null; if ($LASTEXITCODE -ne 0) { ${command}; exit 1 }`;
  return `{ complaints=$(${command} 2>&1 >&3) || { echo "$complaints"; exit 1; }; } 3>&1`;
}

export async function git(host: Host, { shells, setup }: Thread, cwd: string, words: string): Promise<string> {
  const sandbox = sandboxPolicy({ ...setup.config, permissionProfile: ":read-only" }, host);
  const script = scriptFor(`${GIT} ${words}`, setup.shell.flavour);
  const start = (sandbox?: SandboxPolicy) =>
    shells.start({ script, cwd, tty: false, sandbox, wholeOutputMb: MAX_DIFF_MB }, () => {});
  const session = await start(sandbox).catch((error: unknown) => {
    if (error instanceof SandboxUnavailable && setup.guard.sandbox.unrestricted) return start();
    throw error;
  });
  const { text, isCut, exitCode } = await session.read(TIME_LIMIT_MS);
  if (exitCode === 0 && !isCut) return text;
  await session.kill();
  if (isCut) throw tooLarge();
  throw new UserError(exitCode === undefined ? "Git gave no answer within a minute." : `Git failed: ${text.trim()}`);
}

/** Untracked files as Git would show them once added. `leaveOut` gives the text for one that is past the limit. */
function asAdded(root: string, paths: string[], leaveOut: (bytes: number) => string): string {
  let room = MAX_DIFF_MB * 2 ** 20;
  function diffOf(path: string): string {
    const label = (side: string) => (/["\\\p{Cc}]/u.test(path) ? JSON.stringify(`${side}/${path}`) : `${side}/${path}`);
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

export async function uncommitted(host: Host, thread: Thread): Promise<UncommittedChanges | null> {
  const root = findRepository(thread.setup.config.cwd)?.root;
  if (!root) return null;
  const [staged, unstaged, others] = await Promise.all([
    git(host, thread, root, `${DIFF} --cached`),
    git(host, thread, root, DIFF),
    git(host, thread, root, "ls-files -z --others --exclude-standard"),
  ]);
  const untracked = asAdded(root, others.split("\0").filter(Boolean), (bytes) => `Not shown: ${bytes} bytes\n`);
  return { staged, unstaged, untracked };
}

/** What the branch has committed since it left the default one. */
export async function branchLines(host: Host, thread: Thread): Promise<LineCounts | null> {
  const root = findRepository(thread.setup.config.cwd)?.root;
  if (!root) return null;
  const refs = await git(host, thread, root, `for-each-ref ${DEFAULT_BRANCHES.join(" ")}`);
  const base = DEFAULT_BRANCHES.find((ref) => refs.includes(`\t${ref}\n`));
  if (!base) return null;
  const files = (await git(host, thread, root, `${DIFF} --numstat ${base}...HEAD`)).split("\n");
  const sum = (column: number) => files.reduce((total, file) => total + (Number(file.split("\t")[column]) || 0), 0);
  return { added: sum(0), removed: sum(1) };
}

export async function toRemote(host: Host, thread: Thread): Promise<{ sha: string; diff: string }> {
  const { cwd } = thread.setup.config;
  const root = findRepository(cwd)?.root;
  if (!root) throw new UserError(`${cwd} is not in a Git repository.`);
  const run = (words: string) => git(host, thread, root, words);
  const unpushed = await run("rev-list --boundary HEAD --not --remotes");
  const sha = unpushed ? /^-(\w+)/m.exec(unpushed)?.[1] : (await run("rev-parse HEAD")).trim();
  if (!sha) throw new UserError(`No remote has any commit of the current branch in ${root}.`);
  const [tracked, others] = await Promise.all([run(`${DIFF} ${sha}`), run("ls-files -z --others --exclude-standard")]);
  // A client may apply this diff, so it is whole or it is an error.
  const untracked = asAdded(root, others.split("\0").filter(Boolean), () => {
    throw tooLarge();
  });
  return { sha, diff: tracked + untracked };
}

/** Of the last turn that has ended. */
export async function lastTurn(host: Host, { log, setup, turn }: Thread): Promise<string | null> {
  const last = userTurns(log.records).findLast(({ id }) => id !== turn?.id);
  if (!last || !log.path || !setup.config.settings.rewind_enabled) return null;
  using background = new SnapshotWorker(workspaceOf(host, setup.config), () => {});
  return await background.run("turnDiff", log.meta.id, last.id);
}
