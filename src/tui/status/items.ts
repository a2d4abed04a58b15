// What the status line and the terminal's title can show. An item with nothing to say is left out.
import { hostname } from "node:os";
import { basename, sep } from "node:path";
import { VERSION } from "../../host/identity.ts";
import { describeCacheShare, describeCost } from "../../host/usage-wording.ts";
import type { RateLimits } from "../../protocol/account.ts";
import type { PlanStep } from "../../protocol/items.ts";
import type { ThreadInfo } from "../../protocol/threads.ts";
import type { LineCounts } from "../../protocol/workspace.ts";
import type { Role } from "../syntax-themes.ts";
import { oneLine, shortPath, truncate, widthOf } from "../text.ts";
import { limitItem } from "./limits.ts";

export interface Status {
  thread: ThreadInfo;
  state: "Ready" | "Working" | "Waiting";
  plan: PlanStep[];
  raw: boolean;
  /** The output of `tui.status_line_command`. */
  commandOutput?: string;
  /** The columns that the folder may take. */
  folderWidth?: number;
  branchLines?: LineCounts | null;
  /** The spinner's present frame. */
  spinner: string;
  /** The limits of a ChatGPT plan, once a reply has reported them. */
  rateLimits?: RateLimits;
}

interface StatusItem {
  description: string;
  color?: Role;
  text(status: Status): string | null | undefined | false;
}

const LONGEST_FOLDER = 30;
const SHORTEST_FOLDER = 6;

function folderOf({ thread: { cwd }, folderWidth = Infinity }: Status): string | false {
  const path = shortPath(cwd);
  if (widthOf(path) <= Math.min(LONGEST_FOLDER, folderWidth)) return path;
  const name = oneLine(basename(cwd));
  if (widthOf(name) + 2 <= folderWidth) return `…${sep}${name}`;
  return folderWidth >= SHORTEST_FOLDER && truncate(name, folderWidth);
}

const PERMISSIONS: Record<string, string> = {
  ":read-only": "Read only",
  ":workspace": "Workspace",
  ":danger-full-access": "Full access",
};

export const permissionsOf = ({ permissionProfile }: ThreadInfo): string =>
  PERMISSIONS[permissionProfile] ?? permissionProfile;

export const approvalsOf = ({ approvalPolicy }: ThreadInfo): string =>
  typeof approvalPolicy === "string" ? approvalPolicy : "granular";

/** Formats a count as `950`, `12.3K` or `1.2M`. */
export function compactNumber(count: number): string {
  const scaled = (unit: number) => Number((count / unit).toPrecision(3));
  return count >= 1e6 ? `${scaled(1e6)}M` : count >= 1e3 ? `${scaled(1e3)}K` : `${scaled(1)}`;
}

export function percentOfContextUsed({ usage, contextWindow }: ThreadInfo): number {
  return Math.min(100, Math.round((100 * (usage?.last.totalTokens ?? 0)) / contextWindow));
}

const tokens = (count: number | undefined, label: string) => !!count && `${compactNumber(count)} ${label}`;
const fast = (thread: ThreadInfo) => thread.serviceTier === "priority" && "fast";

export const modelOf = (thread: ThreadInfo): string =>
  [thread.modelDisplayName, thread.reasoningEffort, fast(thread)].filter(Boolean).join(" ");

export const STATUS_ITEMS: Record<string, StatusItem> = {
  "model-with-reasoning": {
    description: "The model, its effort and its speed",
    color: "type",
    text: ({ thread }) => modelOf(thread),
  },
  model: { description: "The model", color: "type", text: ({ thread }) => thread.modelDisplayName },
  reasoning: { description: "The reasoning effort", color: "type", text: ({ thread }) => thread.reasoningEffort },
  "fast-mode": { description: "Shown in Fast mode", color: "type", text: ({ thread }) => fast(thread) },
  "current-dir": { description: "The folder", color: "string", text: folderOf },
  "project-name": { description: "The project", color: "string", text: ({ thread }) => basename(thread.projectRoot) },
  hostname: { description: "This machine", color: "string", text: () => hostname() },
  "git-branch": { description: "The Git branch", color: "function", text: ({ thread }) => thread.branch },
  "branch-changes": {
    description: "Lines committed since the default branch",
    color: "function",
    text: ({ branchLines: lines }) => lines && `+${lines.added} -${lines.removed}`,
  },
  permissions: {
    description: "What commands may change",
    color: "number",
    text: ({ thread }) => permissionsOf(thread),
  },
  "approval-mode": { description: "When you are asked", color: "number", text: ({ thread }) => approvalsOf(thread) },
  "context-remaining": {
    description: "How much of the context is left",
    color: "operator",
    text: ({ thread }) => `${100 - percentOfContextUsed(thread)}% context left`,
  },
  "context-used": {
    description: "How much of the context is used",
    color: "operator",
    text: ({ thread }) => `${percentOfContextUsed(thread)}% context used`,
  },
  "context-window-size": {
    description: "The size of the context",
    color: "operator",
    text: ({ thread }) => tokens(thread.contextWindow, "window"),
  },
  "five-hour-limit": {
    description: "What is left of the plan's 5-hour limit",
    text: ({ rateLimits }) => limitItem(rateLimits, "short"),
  },
  "weekly-limit": {
    description: "What is left of the plan's weekly limit",
    text: ({ rateLimits }) => limitItem(rateLimits, "long"),
  },
  "used-tokens": { description: "Tokens used", text: ({ thread }) => tokens(thread.usage?.total.totalTokens, "used") },
  "total-input-tokens": {
    description: "Tokens sent",
    text: ({ thread }) => tokens(thread.usage?.total.inputTokens, "in"),
  },
  "total-output-tokens": {
    description: "Tokens received",
    text: ({ thread }) => tokens(thread.usage?.total.outputTokens, "out"),
  },
  "cache-share": {
    description: "The share of the input that was cached",
    text: ({ thread }) => describeCacheShare(thread.usage?.total),
  },
  "estimated-cost": { description: "The cost at list prices", text: ({ thread }) => describeCost(thread.usage?.total) },
  "thread-name": { description: "The thread's name", color: "keyword", text: ({ thread }) => thread.name },
  "thread-title": {
    description: "The thread's name, or else its id",
    color: "keyword",
    text: ({ thread }) => thread.name ?? thread.id,
  },
  "thread-id": { description: "The thread's id", text: ({ thread }) => thread.id },
  "run-state": { description: "Ready, Working or Waiting", text: ({ state }) => state },
  "task-progress": {
    description: "How far the model's plan has come",
    text: ({ plan }) =>
      plan.length > 0 && `Tasks ${plan.filter(({ status }) => status === "completed").length}/${plan.length}`,
  },
  command: { description: "The output of tui.status_line_command", text: ({ commandOutput }) => commandOutput },
  "raw-output": { description: "Shown while output is raw", text: ({ raw }) => raw && "raw output" },
  "codex-version": { description: "The version of codEx", text: () => VERSION },
};

export const TITLE_ITEMS: Record<string, StatusItem> = {
  activity: {
    description: "A spinner while a turn runs, and a call when it needs you",
    text: ({ state, spinner }) => ({ Ready: "", Working: spinner, Waiting: "[ ! ] Action Required" })[state],
  },
  "app-name": { description: "codEx", text: () => "codEx" },
  ...STATUS_ITEMS,
};

export const DEFAULT_STATUS_LINE = [
  "model-with-reasoning",
  "context-remaining",
  "permissions",
  "current-dir",
  "git-branch",
  "command",
  "thread-name",
];
export const DEFAULT_TITLE = ["activity", "thread-name", "project-name"];

export function title(names: string[], status: Status): string {
  const parts = names.flatMap((name) => TITLE_ITEMS[name]?.text?.(status) || []);
  return oneLine(parts.join(" | ").replace(`${status.spinner} | `, `${status.spinner} `));
}
