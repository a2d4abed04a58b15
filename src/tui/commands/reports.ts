// /status, /usage, /debug-config and /warnings.

import { VERSION } from "../../host/identity.ts";
import { describeCacheShare, describeCost } from "../../host/usage-wording.ts";
import type { LimitWindow } from "../../protocol/account.ts";
import { approvalsOf, compactNumber, modelOf, percentOfContextUsed, permissionsOf } from "../status/items.ts";
import { percentLeft, periodOf, timeOfReset, windowsOf } from "../status/limits.ts";
import { clean, headline, oneLine, shortPath, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import type { Ui } from "../ui.ts";
import { showPager } from "../views/pager.ts";

const BAR_CELLS = 20;

/** A row without a value is left out. */
function printTable(ui: Ui, heading: string, rows: [label: string, value: string | null | undefined][]): void {
  ui.print((width) => [
    heading,
    ...rows.flatMap(([label, value]) =>
      value ? wrapAfter(`  ${style.dim(label.padEnd(13))}`, oneLine(value), width) : [],
    ),
  ]);
}

export async function status(ui: Ui): Promise<void> {
  const thread = await ui.agent.request("thread/info", { threadId: ui.thread.id });
  const { account } = await ui.agent.request("account/read", { config: ui.config });
  const { usage, contextWindow } = thread;
  const paths = (list: string[]) => list.map((path) => shortPath(path, thread.cwd)).join(", ");
  const tokens = (kind: "inputTokens" | "outputTokens") => compactNumber(usage?.total[kind] ?? 0);
  const cost = describeCost(usage?.total);
  const facts = {
    Model: modelOf(thread),
    Provider: thread.modelProvider,
    Account:
      account?.type === "chatgpt"
        ? ["ChatGPT", account.planType, account.email].filter(Boolean).join(" · ")
        : account && "API key",
    Folder: shortPath(thread.cwd),
    Permissions: `${permissionsOf(thread)}, network ${thread.networkAccess ? "open" : "closed"}`,
    Approvals: approvalsOf(thread),
    Writable: paths(thread.writableRoots),
    "AGENTS.md": paths(thread.instructionFiles) || "none",
    Mode: thread.mode === "plan" ? "Plan" : "Default",
    Name: thread.name,
    Thread: thread.id,
    "Forked from": thread.forkedFromId,
    Tokens: `${tokens("inputTokens")} in (${describeCacheShare(usage?.total) ?? "0 cached"}), ${tokens("outputTokens")} out`,
    Cost: cost && `about ${cost}`,
    Context: `${100 - percentOfContextUsed(thread)}% left of ${compactNumber(contextWindow)}`,
  };
  printTable(ui, headline("codEx", VERSION), Object.entries(facts));
  if (account?.type === "chatgpt") await showUsage(ui);
}

function describeLimit(window: LimitWindow): string {
  const left = percentLeft(window);
  const bar = "█".repeat(Math.round((left * BAR_CELLS) / 100)).padEnd(BAR_CELLS, "░");
  return `${bar} ${left}% left${window.resetsAt ? `, resets ${timeOfReset(window.resetsAt)}` : ""}`;
}

export async function showUsage(ui: Ui): Promise<void> {
  const limits = await ui.agent.request("account/rateLimits/read", { config: ui.config });
  const { credits } = limits;
  const rows = windowsOf(limits).map((window): [string, string] => [
    `${periodOf(window)} limit`,
    describeLimit(window),
  ]);
  if (credits?.unlimited) rows.push(["credits", "unlimited"]);
  else if (credits?.hasCredits) rows.push(["credits", credits.balance || "available"]);
  if (rows.length === 0) return ui.notice("ChatGPT reports no usage limits for this plan.");
  printTable(ui, headline("Usage"), rows);
}

export async function debugConfig(ui: Ui): Promise<void> {
  const { layers } = await ui.agent.request("config/read", { config: ui.config });
  ui.print((width) => [
    headline("Layers of configuration", "(later wins)"),
    ...layers.flatMap(({ source, keys }, index) => [
      ...wrapAfter(`  ${index + 1}. `, shortPath(source), width),
      ...wrapAfter("     ", style.dim(oneLine(keys.join(", ")) || "sets nothing"), width),
    ]),
  ]);
}

export async function warnings(ui: Ui): Promise<void> {
  const { all } = ui.warnings;
  ui.warnings.unseen = 0;
  if (all.length === 0) return ui.notice("There are no warnings.");
  const rows = (width: number) => all.flatMap((text) => [...wrapAfter(style.warning("⚠ "), clean(text), width), ""]);
  await showPager(ui, { title: "Warnings", rows });
}
