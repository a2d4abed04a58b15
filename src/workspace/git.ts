// Asks Git about a thread's repository. A repository's config can make Git run the repository's programs, so Git runs in
// a read-only sandbox, whatever the thread itself may do. Where there is no sandbox, it runs only under full access.
import type { Config } from "../config/config.ts";
import { UserError } from "../host/errors.ts";
import { findRepository, type Repository } from "../host/git.ts";
import type { Host } from "../host/host.ts";
import { powerShellJoin, shellJoin } from "../host/quote.ts";
import { SandboxUnavailable } from "../sandbox/errors.ts";
import { type SandboxPolicy, sandboxPolicy } from "../sandbox/policy.ts";
import type { Shells } from "../shell/terminals.ts";

const GIT = "git --no-optional-locks -c core.fsmonitor=false -c core.quotePath=false";
const TIME_LIMIT_MS = 60_000;
export const MAX_OUTPUT_MB = 64;

export const tooLarge = (): UserError =>
  new UserError(`The changes come to over ${MAX_OUTPUT_MB} MB, which is the limit.`);

export class ReadOnlyGit {
  readonly repository: Repository | undefined;

  constructor(
    private readonly host: Host,
    private readonly config: Config,
    private readonly shells: Shells,
  ) {
    this.repository = findRepository(config.cwd);
  }

  /** `advice` ends the error for a folder that is in no repository. */
  requireRepository(advice = ""): Repository {
    if (this.repository) return this.repository;
    throw new UserError(`${this.config.cwd} is not in a Git repository. ${advice}`.trim());
  }

  /** Runs Git at the repository's root, and gives its whole output. */
  async run(...words: string[]): Promise<string> {
    const { host, config, shells } = this;
    const request = { script: this.scriptFor(words), cwd: this.requireRepository().root, tty: false };
    const start = (sandbox?: SandboxPolicy) =>
      shells.start({ ...request, sandbox, wholeOutputMb: MAX_OUTPUT_MB }, () => {});
    const session = await start(sandboxPolicy({ ...config, permissionProfile: ":read-only" }, host)).catch(
      (error: unknown) => {
        if (error instanceof SandboxUnavailable && config.permissionProfile === ":danger-full-access") return start();
        throw error;
      },
    );
    const { text, isCut, exitCode } = await session.read(TIME_LIMIT_MS);
    if (exitCode === 0 && !isCut) return text;
    await session.kill();
    if (isCut) throw tooLarge();
    throw new UserError(exitCode === undefined ? "Git gave no answer within a minute." : `Git failed: ${text.trim()}`);
  }

  /** A command's two streams arrive as one, so Git's complaints are held back unless it fails. */
  private scriptFor(words: string[]): string {
    if (this.shells.defaultShell.flavour === "powershell") {
      const command = `${GIT} ${powerShellJoin(words)}`;
      return `${command} 2>$null; if ($LASTEXITCODE -ne 0) { ${command}; exit 1 }`;
    }
    return `{ complaints=$(${GIT} ${shellJoin(words)} 2>&1 >&3) || { echo "$complaints"; exit 1; }; } 3>&1`;
  }
}
