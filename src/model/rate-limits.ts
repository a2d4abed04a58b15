// How much of a plan's allowance is used, as every reply tells: in its headers, or over a WebSocket in an event.
import * as v from "valibot";
import { maybe } from "../host/lenient.ts";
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

const EventWindow = maybe(
  v.object({ used_percent: v.number(), window_minutes: maybe(v.number()), reset_at: maybe(v.number()) }),
);
/** An event and the account's usage spell credits alike. */
export const Credits = v.pipe(
  v.object({ has_credits: v.boolean(), unlimited: v.boolean(), balance: maybe(v.union([v.string(), v.number()])) }),
  v.transform(({ has_credits, unlimited, balance }) => ({
    hasCredits: has_credits,
    unlimited,
    balance: balance?.toString() ?? null,
  })),
);
const LimitsEvent = v.object({
  rate_limits: maybe(v.object({ primary: EventWindow, secondary: EventWindow })),
  credits: maybe(Credits),
});

function windowOf(given: v.InferOutput<typeof EventWindow>): LimitWindow | null {
  if (!given) return null;
  return {
    usedPercent: given.used_percent,
    windowDurationMins: given.window_minutes ?? null,
    resetsAt: given.reset_at ?? null,
  };
}

export function limitsInEvent(event: object): RateLimits | undefined {
  const { rate_limits: windows, credits } = v.parse(LimitsEvent, event);
  if (!windows && !credits) return undefined;
  return { primary: windowOf(windows?.primary), secondary: windowOf(windows?.secondary), credits: credits ?? null };
}
