// /status, /debug-config and /warnings, and /ps with /stop.

import { VERSION } from "../../host/identity.ts";
import { approvalsOf, compactNumber, modelOf, percentOfContextUsed, permissionsOf } from "../status/items.ts";
import { clean, fit, hang, headline, oneLine, plural, shortPath } from "../text.ts";
import { style } from "../theme.ts";
import type { Ui } from "../ui.ts";
import { page } from "../views/pager.ts";

const OUTPUT_LINES = 3;

export async function status(ui: Ui): Promise<void> {
  const thread = await ui.agent.request("thread/info", { threadId: ui.thread.id });
  const { account } = await ui.agent.request("account/read", { config: ui.config });
  const { usage, contextWindow } = thread;
  const paths = (list: string[]) => list.map((path) => shortPath(path, thread.cwd)).join(", ");
  const [input, cached, output] = [
    usage?.total.inputTokens,
    usage?.total.cachedInputTokens,
    usage?.total.outputTokens,
  ].map((count) => compactNumber(count ?? 0));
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
    Tokens: `${input} in (${cached} cached), ${output} out`,
    Context: `${100 - percentOfContextUsed(thread)}% left of ${compactNumber(contextWindow)}`,
  };
  ui.print((width) => [
    headline("codEx", VERSION),
    ...Object.entries(facts).flatMap(([label, text]) =>
      text ? hang(`  ${style.dim(label.padEnd(13))}`, oneLine(text), width) : [],
    ),
  ]);
  if (account?.type === "chatgpt") await (await import("./usage.ts")).usage(ui);
}

export async function debugConfig(ui: Ui): Promise<void> {
  const { layers } = await ui.agent.request("config/read", { config: ui.config });
  ui.print((width) => [
    headline("Layers of configuration", "(later wins)"),
    ...layers.flatMap(({ source, keys }, index) => [
      ...hang(`  ${index + 1}. `, shortPath(source), width),
      ...hang("     ", style.dim(oneLine(keys.join(", ")) || "sets nothing"), width),
    ]),
  ]);
}

export async function warnings(ui: Ui): Promise<void> {
  if (ui.warnings.length === 0) return ui.notice("There are no warnings.");
  const rows = (width: number) => ui.warnings.flatMap((text) => [...hang(style.warning("⚠ "), clean(text), width), ""]);
  await page(ui, { title: "Warnings", rows });
}

export async function listCommands(ui: Ui): Promise<void> {
  const running = await ui.agent.request("thread/backgroundTerminals/list", { threadId: ui.thread.id });
  if (running.length === 0) return ui.notice("No commands are running.");
  ui.print((width) => [
    headline("Running", "(/stop ends them)"),
    ...running.flatMap(({ command, output }) => {
      const tail = output
        .split(/[\r\n]+/)
        .filter(Boolean)
        .slice(-OUTPUT_LINES);
      return [
        ...hang(style.dim("  $ "), oneLine(command), width),
        ...tail.map((line) => style.dim(fit(`    ${clean(line)}`, width))),
      ];
    }),
  ]);
}

export async function stopCommands(ui: Ui): Promise<void> {
  const threadId = ui.thread.id;
  const { length } = await ui.agent.request("thread/backgroundTerminals/list", { threadId });
  await ui.agent.request("thread/backgroundTerminals/clean", { threadId });
  ui.notice(length > 0 ? `Stopped ${plural(length, "command")}.` : "No commands are running.");
}
