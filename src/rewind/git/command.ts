// Runs Git for a restore. It runs none of the repository's programs, and the environment cannot point it elsewhere.
import { delimiter, dirname, isAbsolute } from "node:path";
import { UserError } from "../../host/errors.ts";
import type { Repository } from "../../host/git.ts";
import { LIST_CONFIG_KEYS, NO_FETCHING, NO_HOOKS, programsOff } from "../../host/git-flags.ts";
import { isInside } from "../../host/paths.ts";
import { shownPath } from "../names.ts";
import type { Workspace } from "../workspace.ts";

const TIME_LIMIT_MS = 600_000;
const LOCK_TRIES = 50;
const LOCK_PAUSE_MS = 100;

export class Git {
  private readonly program: string;
  private readonly flags = [...NO_HOOKS, "--literal-pathspecs", "--no-replace-objects"];

  constructor(
    private readonly workspace: Workspace,
    readonly repository: Repository,
  ) {
    // The turn could have written a `git` of its own into a folder of the workspace that is on PATH.
    const folders = (workspace.gitEnv.PATH ?? "").split(delimiter).map((folder) => folder.replaceAll('"', ""));
    const PATH = folders.filter((folder) => isAbsolute(folder) && !isInside(folder, workspace.root)).join(delimiter);
    const program = PATH && Bun.which("git", { PATH, cwd: dirname(process.execPath) });
    if (!program) throw new UserError("Git is not installed.");
    this.program = program;
    this.flags.push(...programsOff(shownPath(this.run(LIST_CONFIG_KEYS))));
  }

  /** `input` and the output have one character for each byte. */
  run(args: string[], input = "", workTree = this.repository.root): string {
    const place = [`--git-dir=${this.repository.gitDir}`, `--work-tree=${workTree}`];
    for (let tries = 1; ; tries++) {
      const { exitCode, stdout, stderr } = Bun.spawnSync([this.program, ...place, ...this.flags, ...args], {
        cwd: workTree,
        env: { ...this.workspace.gitEnv, ...NO_FETCHING },
        stdin: input ? Buffer.from(input, "latin1") : "ignore",
        timeout: TIME_LIMIT_MS,
        windowsHide: true,
      });
      if (exitCode === 0) return stdout.toString("latin1");
      // An editor that sees the restored files runs `git status`, which locks the index for a moment. A quiet refresh
      // that meets the lock says nothing.
      const complaint = stderr.toString().trim() || (exitCode === 128 ? "index.lock is there." : "it was stopped.");
      if (tries === LOCK_TRIES || !complaint.includes("index.lock")) throw new UserError(`Git failed: ${complaint}`);
      Bun.sleepSync(LOCK_PAUSE_MS);
    }
  }

  /** The lines of `git rev-list` for what `tips` reach and `others` do not. */
  revList(flags: string[], tips: string[], others: string[] = []): string[] {
    if (tips.length === 0) return [];
    const input = [...tips, ...others.map((id) => `^${id}`)].map((line) => `${line}\n`).join("");
    return this.run(["rev-list", ...flags, "--stdin"], input)
      .split("\n")
      .slice(0, -1);
  }

  /** Commits that no longer exist are passed over. */
  count(tips: string[], others: string[]): number {
    return Number(this.revList(["--ignore-missing", "--count"], tips, others)[0] ?? 0);
  }
}
