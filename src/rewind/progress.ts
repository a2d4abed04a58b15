export type OnProgress = (done: number, total: number) => void;

const QUIET_MS = 700;
const INTERVAL_MS = 100;

/** Passes progress on only once the work has proved long, and then no faster than a person can read. */
export function occasionally(report: OnProgress): OnProgress {
  let next = performance.now() + QUIET_MS;
  return (done, total) => {
    if (performance.now() < next) return;
    next = performance.now() + INTERVAL_MS;
    report(done, total);
  };
}
