// /usage, which is also the end of /status.

import type { LimitWindow } from "../../protocol/account.ts";
import { percentLeft, periodOf, windowsOf } from "../status/limits.ts";
import { hang, headline, oneLine } from "../text.ts";
import { style } from "../theme.ts";
import type { Ui } from "../ui.ts";

const BAR_CELLS = 20;

function describe(window: LimitWindow): string {
  const left = percentLeft(window);
  const bar = "█".repeat(Math.round((left * BAR_CELLS) / 100)).padEnd(BAR_CELLS, "░");
  const reset = new Date((window.resetsAt ?? 0) * 1000);
  const when = `${reset.toDateString().slice(0, 10)} ${reset.toTimeString().slice(0, 5)}`;
  return `${bar} ${left}% left${window.resetsAt ? `, resets ${when}` : ""}`;
}

export async function usage(ui: Ui): Promise<void> {
  const limits = await ui.agent.request("account/rateLimits/read", { config: ui.config });
  const { credits } = limits;
  const rows = windowsOf(limits).map((window): [string, string] => [`${periodOf(window)} limit`, describe(window)]);
  if (credits?.unlimited) rows.push(["credits", "unlimited"]);
  else if (credits?.hasCredits) rows.push(["credits", oneLine(credits.balance ?? "available")]);
  if (rows.length === 0) return ui.notice("ChatGPT reports no usage limits for this plan.");
  ui.print((width) => [
    headline("Usage"),
    ...rows.flatMap(([label, text]) => hang(`  ${style.dim(label.padEnd(13))}`, text, width)),
  ]);
}
