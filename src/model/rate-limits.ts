// How much of a plan's allowance is used, as every reply's headers tell.
import type { LimitWindow, RateLimits } from "../protocol/account.ts";

export function limitsIn(headers: Headers): RateLimits | undefined {
  const text = (name: string) => headers.get(`x-codex-${name}`);
  const number = (name: string) => {
    const value = Number.parseFloat(text(name) ?? "");
    return Number.isFinite(value) ? value : null;
  };
  const flag = (name: string) => /^(true|1)$/i.test(text(name) ?? "");
  function window(name: string): LimitWindow | null {
    const usedPercent = number(`${name}-used-percent`);
    const windowDurationMins = number(`${name}-window-minutes`);
    // A window that the plan does not have is sent as zeros.
    if (usedPercent === null || !(usedPercent || windowDurationMins)) return null;
    return { usedPercent, windowDurationMins, resetsAt: number(`${name}-reset-at`) };
  }
  const primary = window("primary");
  const secondary = window("secondary");
  const credits = text("credits-has-credits")
    ? {
        hasCredits: flag("credits-has-credits"),
        unlimited: flag("credits-unlimited"),
        balance: text("credits-balance"),
      }
    : null;
  return primary || secondary || credits ? { primary, secondary, credits } : undefined;
}
