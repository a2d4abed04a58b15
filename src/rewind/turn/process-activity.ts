// Tells, on Linux, when a command's processes were writing. It samples the counters in /proc, which needs no privilege
// and changes nothing for the command. A parent's counters include those of the children that it has waited for.
import { existsSync, readdirSync } from "node:fs";
import { lazy } from "../../host/lazy.ts";
import { readProc } from "../../shell/process-tree.ts";

const SAMPLE_EVERY_MS = 50;

/** A period in which the processes did something. Outside such periods they did not touch a file's content. */
export interface BusyPeriod {
  start: number;
  end: number;
  /** The bytes written to anything but the command's own output. Infinity means that they could not be counted. */
  bytes: number;
  /** Whether any of the bytes were bound for a disk, rather than a socket or a pipe. */
  wroteToDisk: boolean;
  ranPrograms: boolean;
}

export interface MeasuredProcess {
  readonly pid: number | undefined;
  /** How much of its output has been read. */
  readonly outputBytes: number;
}

interface Counters {
  written: number;
  toDisk: number;
  /** This changes whenever a process starts or ends. */
  processes: string;
}

/** A command's counters at one moment. It is plain data, so that another thread can go on from it. */
export interface Sample extends MeasuredProcess {
  at: number;
  /** A command that has just been launched has none yet. */
  counters?: Counters;
}

export const canMeasure = lazy(
  () => existsSync("/proc/self/io") && existsSync(`/proc/self/task/${process.pid}/children`),
);

function tasksOf(pid: string): string[] {
  try {
    return readdirSync(`/proc/${pid}/task`);
  } catch {
    return [];
  }
}

function countersOf({ pid, outputBytes }: MeasuredProcess): Counters {
  const counters = { written: -outputBytes, toDisk: 0, processes: "" };
  const tree = [String(pid)];
  for (const member of tree) {
    const io = readProc(member, "io");
    counters.written += Number(io.match(/^wchar: (\d+)/m)?.[1] ?? 0);
    counters.toDisk += Number(io.match(/^write_bytes: (\d+)/m)?.[1] ?? 0);
    // The page faults of children that have ended show a program that came and went between two samples.
    const faultsOfChildren = readProc(member, "stat").split(") ").at(-1)?.split(" ")[8];
    counters.processes += `${member}:${faultsOfChildren} `;
    for (const task of tasksOf(member)) {
      tree.push(...(readProc(member, `task/${task}/children`).match(/\d+/g) ?? []));
    }
  }
  return counters;
}

function sampleOf({ pid, outputBytes }: MeasuredProcess): Sample {
  return { pid, outputBytes, at: Date.now(), counters: countersOf({ pid, outputBytes }) };
}

function busyBetween({ at: start, counters: before }: Sample, { counters: now }: Sample): BusyPeriod[] {
  if (!before || !now) return [unknownSince(start)];
  if (Bun.deepEquals(before, now)) return [];
  const bytes = Math.abs(now.written - before.written);
  const ranPrograms = now.processes !== before.processes;
  return [{ start, end: Date.now(), bytes, wroteToDisk: now.toDisk !== before.toDisk, ranPrograms }];
}

/** The bytes include what the commands have printed since, which only the thread that reads it could subtract. */
export function busySince(samples: Sample[]): BusyPeriod[] {
  return samples.flatMap((sample) => busyBetween(sample, sampleOf(sample)));
}

export class ProcessActivity implements Disposable {
  private readonly last = new Map<MeasuredProcess, Sample>();
  private busy: BusyPeriod[] = [];
  private timer: Timer | undefined;

  /** Without `launchedAt`, the process is an old one, and counting starts now. */
  add(measured: MeasuredProcess, launchedAt?: number): void {
    this.last.set(measured, launchedAt ? { pid: measured.pid, outputBytes: 0, at: launchedAt } : sampleOf(measured));
    this.timer ??= setInterval(() => this.sample(), SAMPLE_EVERY_MS).unref();
  }

  /** The counters have gone with the process, so what it did last is unknown. */
  remove(measured: MeasuredProcess): void {
    const last = this.last.get(measured);
    if (last) this.busy.push(unknownSince(last.at));
    this.last.delete(measured);
    if (this.last.size === 0) this[Symbol.dispose]();
  }

  /** Returns the busy periods since the last call, and the latest sample of each command that still runs. */
  take(): { busy: BusyPeriod[]; samples: Sample[] } {
    this.sample();
    return { busy: this.busy.splice(0), samples: [...this.last.values()] };
  }

  [Symbol.dispose](): void {
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private sample(): void {
    for (const [measured, before] of this.last) {
      const now = sampleOf(measured);
      this.last.set(measured, now);
      this.busy.push(...busyBetween(before, now));
    }
  }
}

function unknownSince(start: number): BusyPeriod {
  return { start, end: Date.now(), bytes: Number.POSITIVE_INFINITY, wroteToDisk: true, ranPrograms: true };
}
