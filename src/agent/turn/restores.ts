// Tells the model of the restores that the folder has seen since its last turn, whoever made them.
import type { Config } from "../../config/config.ts";
import type { Host } from "../../host/host.ts";
import { newMessage } from "../../model/history.ts";
import { type RestoreNotice, readNotices } from "../../rewind/restore/notices.ts";
import { workspaceOf } from "../../rewind/workspace.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import introduction from "../prompts/files-rewound.md" with { type: "text" };

const MAX_TOLD = 10;

function listed(label: string, { first, more }: RestoreNotice["restored"]): string[] {
  const paths = first.map((path) => JSON.stringify(path)).join(", ");
  return first.length > 0 ? [`- ${label}: ${paths}${more > 0 ? `, and ${more} more` : ""}`] : [];
}

/** A conversation that went back with the files never saw the changes, but must know of those that stayed. */
function linesOf(notice: RestoreNotice, thread: string): string[] {
  const conflicts = listed("Could not be put back, because of later edits", notice.conflicts);
  if (notice.movedThread === thread) return conflicts;
  const git = notice.git.map((action) => `- Git: ${action}`);
  return [...listed("Written", notice.restored), ...listed("Deleted", notice.deleted), ...conflicts, ...git];
}

export function tellOfRestores(host: Host, log: ThreadLog, config: Config): void {
  const { hasUserMessage, startedAt } = log.conversation;
  if (!hasUserMessage) return;
  const notices = readNotices(workspaceOf(host, config).storeDir);
  const since = Date.parse(startedAt.userTurn ?? "");
  const told = notices.filter(({ time }) => !(time < since)).map((notice) => linesOf(notice, log.meta.id));
  const latest = told.filter((lines) => lines.length > 0);
  if (latest.length === 0) return;
  const earlier = latest.length > MAX_TOLD ? [`- ${latest.length - MAX_TOLD} earlier restores are not listed.`] : [];
  // A line that repeats stands only where it last came, so that the order still tells how each file ended up.
  const lines = [introduction.trim(), ...earlier, ...[...new Set(latest.slice(-MAX_TOLD).flat().reverse())].reverse()];
  log.remember(newMessage("developer", `<files_rewound>\n${lines.join("\n")}\n</files_rewound>`));
}
