// Asks ChatGPT how much of the plan's allowance is used.
import * as v from "valibot";
import { UserError } from "../../../host/errors.ts";
import type { LimitWindow, RateLimits } from "../../../protocol/account.ts";
import type { Connection } from "../../connection.ts";
import { Credits } from "../../rate-limits.ts";
import type { Access } from "../access.ts";
import { backendUrl } from "./session.ts";

const TIME_LIMIT_MS = 10_000;

const Window = v.nullish(
  v.object({ used_percent: v.number(), limit_window_seconds: v.nullish(v.number()), reset_at: v.nullish(v.number()) }),
);
const Usage = v.object({
  rate_limit: v.nullish(v.object({ primary_window: Window, secondary_window: Window })),
  credits: v.nullish(Credits),
});

function toWindow(window: v.InferOutput<typeof Window>): LimitWindow | null {
  if (!window) return null;
  const { used_percent: usedPercent, limit_window_seconds: seconds, reset_at } = window;
  return { usedPercent, windowDurationMins: seconds ? Math.ceil(seconds / 60) : null, resetsAt: reset_at ?? null };
}

export async function readRateLimits(connection: Connection): Promise<RateLimits> {
  const describe = ({ isChatGpt }: Access) => {
    if (!isChatGpt) throw new UserError("Usage limits belong to a ChatGPT plan, and this provider is not using one.");
    return { url: backendUrl(connection.caller, "wham/usage"), timeLimitMs: TIME_LIMIT_MS };
  };
  const { rate_limit: limit, credits } = (await connection.call(describe, Usage)).value;
  return {
    primary: toWindow(limit?.primary_window),
    secondary: toWindow(limit?.secondary_window),
    credits: credits ?? null,
  };
}
