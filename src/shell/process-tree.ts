// Finds and ends everything that a command started on Linux, wherever it has moved since.
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Every command carries this variable, and so does a daemon that has left its parent and its session. */
export const TREE_VARIABLE = "CODEX_PROCESS_TREE";

export interface Tree {
  /** How the value of TREE_VARIABLE starts. */
  tag?: string;
  /** Sessions, which hold the processes that have dropped their environment. */
  sessions: number[];
}

const GRACE_MS = 500;
const GIVE_UP_MS = 3000;

export function readProc(pid: number | string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    // The process has just ended, or is another user's.
    return "";
  }
}

function livingProcess(pid: number): { pid: number; parent: number; session: number } | undefined {
  const stat = readProc(pid, "stat");
  const [state, parent, , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return state && !"ZX".includes(state) ? { pid, parent: Number(parent), session: Number(session) } : undefined;
}

/** A negative id names a process group. Returns false if there is no process to signal. */
export function sendSignal(id: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(id, signal);
  } catch {
    return false;
  }
}

/** `known` were members a moment ago, and may since have lost the parent that showed it. */
function membersOf({ tag, sessions }: Tree, known: Set<number>): Set<number> {
  const living = readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) && livingProcess(Number(name))) || []);
  const isTagged = (pid: number) => tag && readProc(pid, "environ").includes(`${TREE_VARIABLE}=${tag}`);
  const found = living.filter(({ pid, session }) => known.has(pid) || sessions.includes(session) || isTagged(pid));
  const members = new Set(found.map(({ pid }) => pid));
  for (const member of members) for (const { pid, parent } of living) if (parent === member) members.add(pid);
  return members;
}

/** The process itself, and then each generation below it. */
export function descendantsOf(pid: number): number[] {
  return [...membersOf({ sessions: [] }, new Set([pid]))];
}

/** Sends SIGTERM first, so that programs can remove their lock files, and then SIGKILL. */
export async function endTree(tree: Tree): Promise<void> {
  const began = performance.now();
  let members = membersOf(tree, new Set());
  for (const pid of members) sendSignal(pid, "SIGTERM");
  while (members.size > 0 && performance.now() - began < GIVE_UP_MS) {
    await sleep(10);
    members = membersOf(tree, members);
    if (performance.now() - began > GRACE_MS) for (const pid of members) sendSignal(pid, "SIGKILL");
  }
}

/** Whether a process is known to have no children. A kernel may be built without the file that tells. */
function isChildless(pid: number): boolean {
  try {
    return readFileSync(`/proc/${pid}/task/${pid}/children`).length === 0;
  } catch {
    return false;
  }
}

/** Ends a sandbox through its first process, which inherits every orphan and which the kernel lets go last. */
export async function endSandbox(firstProcess: number): Promise<void> {
  if (livingProcess(firstProcess)) sendSignal(firstProcess, "SIGKILL");
  const isEmpty = () => isChildless(firstProcess) || !livingProcess(firstProcess);
  for (const began = performance.now(); !isEmpty() && performance.now() - began < GIVE_UP_MS; ) await sleep(1);
}
