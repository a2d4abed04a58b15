// Tells the model why the sandbox has stopped a command, where the command's own output would not.
import { basename } from "node:path";
import type { CommandItem } from "../../protocol/items.ts";
import type { HostGate, Target } from "../../sandbox/network/hosts.ts";
import type { Session } from "../../shell/terminals.ts";
import type { HostApprovals } from "./host-approvals.ts";

const MAX_PROBLEMS = 10;
/** A command's last words say why it failed. */
const TAIL_LENGTH = 4000;

/** Keeps what the proxy reports of one command, until the model has been told. */
export class CommandGate implements HostGate {
  readonly problems = new Set<string>();

  /** `hosts` belongs to the last turn that has used the command. */
  constructor(
    public hosts: HostApprovals,
    private readonly item: CommandItem,
  ) {}

  refusalOf(target: Target): Promise<string | undefined> {
    return this.hosts.refusalOf(target, this.item);
  }

  report(problem: string): void {
    if (this.problems.size < MAX_PROBLEMS) this.problems.add(problem);
  }
}

function placeholderNote(placeholders: string[], output: string): string[] {
  const holdsGit = placeholders.some((path) => basename(path) === ".git");
  // Neither the system's "Directory not empty" nor the end of a repository's address is about a placeholder.
  const wantsEmptyFolder = /(?<!directory )not (an )?empty/i.test(output);
  const mayBeTheCause = wantsEmptyFolder || (holdsGit && /\B\.git\b|reserved-while/.test(output));
  if (placeholders.length === 0 || !mayBeTheCause) return [];
  return [
    `While a command runs, the sandbox holds these missing names with placeholders: ${placeholders.join(", ")}. ` +
      "So that folder never looks empty, and no repository can be made there. Use a subfolder, or run this outside the sandbox.",
  ];
}

function causesOfFailure({ launched: { sandbox }, request }: Session, output: string): string[] {
  if (!sandbox) return [];
  const nested = /[^\s'"]+\/\.git\/.*Read-only file system/.test(output);
  const isOffline = !request.sandbox?.network;
  const socket = isOffline && /\.sock(et)?\b|\.s\.PGSQL/.test(output) && /Permission denied|EACCES/i.test(output);
  return [
    ...sandbox.limits,
    ...placeholderNote(sandbox.placeholders, output),
    ...(nested ? ["Every .git in the workspace is read-only, but for one that this turn has made."] : []),
    ...(socket
      ? ["A command reaches only the Unix sockets that it has made itself. Between commands, use TCP on 127.0.0.1."]
      : []),
  ];
}

/** One serves a turn, in which it gives each cause only once. */
export class SandboxNotes {
  private readonly told = new Set<string>();

  /** Returns what is new about a command, or undefined if nothing is. */
  about(session: Session): string | undefined {
    const gate = session.request.hostGate;
    const problems = gate instanceof CommandGate ? gate.problems : new Set<string>();
    const causes = session.exitCode ? causesOfFailure(session, session.transcript().slice(-TAIL_LENGTH)) : [];
    const notes = [...problems, ...causes.filter((cause) => !this.told.has(cause))];
    problems.clear();
    for (const cause of causes) this.told.add(cause);
    return notes.length > 0 ? notes.map((note) => `[sandbox] ${note}`).join("\n") : undefined;
  }
}
