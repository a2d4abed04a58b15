// What Linux says of a running process. One that has ended meanwhile counts as nothing.
import { readdirSync, readFileSync } from "node:fs";

function ask(read, path, nothing) {
  try {
    return read(`/proc/${path}`, "utf8");
  } catch {
    return nothing;
  }
}

const textAt = (path) => ask(readFileSync, path, "");
const bytesIn = (path, field) => Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(textAt(path))?.[1] ?? 0) * 1024;

export const threadsOf = (pid) => ask(readdirSync, `${pid}/task`, []);
export const handlesOf = (pid) => ask(readdirSync, `${pid}/fd`, []);

/** Zombies too. */
export const descendantsOf = (pid) =>
  threadsOf(pid)
    .flatMap((thread) => textAt(`${pid}/task/${thread}/children`).match(/\d+/g) ?? [])
    .flatMap((child) => [child, ...descendantsOf(child)]);

/** Proportional set size, so that pages which processes share count once. `Pss_Anon` leaves out mapped files. */
export const memoryOf = (pids, field = "Pss") =>
  pids.reduce((sum, pid) => sum + bytesIn(`${pid}/smaps_rollup`, field), 0);

/** The most that was resident so far. */
export const peakOf = (pid) => bytesIn(`${pid}/status`, "VmHWM");

/** Watches until the end, since the kernel's own account of a child starts from the size of its parent. */
export async function peakUntilExit(child) {
  let peak = 0;
  const timer = setInterval(() => {
    peak = Math.max(peak, peakOf(child.pid));
  }, 5);
  const [status, stderr] = await Promise.all([child.exited, child.stderr.text(), child.stdout.text()]);
  clearInterval(timer);
  if (status !== 0) throw new Error(stderr);
  return peak;
}
