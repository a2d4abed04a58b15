// A plan's usage limits, in words.
import type { LimitWindow, RateLimits } from "../../protocol/account.ts";

const HOUR = 60;
const DAY = 24 * 60;
const WEEK = 7 * 24 * 60;

/** A window's length, such as `5h`, `weekly` or `30d`. */
export function periodOf({ windowDurationMins: minutes }: LimitWindow): string {
  if (!minutes) return "usage";
  if (Math.abs(minutes - WEEK) < HOUR) return "weekly";
  if (minutes < HOUR) return `${minutes}m`;
  return minutes < DAY ? `${Math.round(minutes / HOUR)}h` : `${Math.round(minutes / DAY)}d`;
}

export function percentLeft({ usedPercent }: LimitWindow): number {
  return Math.max(0, Math.min(100, Math.round(100 - usedPercent)));
}

export function windowsOf(limits: RateLimits | undefined): LimitWindow[] {
  return [limits?.primary, limits?.secondary].flatMap((window) => window ?? []);
}

/** Windows are told apart by their length, since a plan that has only a weekly one sends it first. */
export function limitItem(limits: RateLimits | undefined, length: "short" | "long"): string | undefined {
  const window = windowsOf(limits).find(
    ({ windowDurationMins }) => (windowDurationMins ?? 0) > DAY === (length === "long"),
  );
  return window && `${periodOf(window)} ${percentLeft(window)}% left`;
}

/** `resetsAt` is in seconds since 1970. */
export function timeOfReset(resetsAt: number): string {
  const reset = new Date(resetsAt * 1000);
  return `${reset.toDateString().slice(0, 10)} ${reset.toTimeString().slice(0, 5)}`;
}
