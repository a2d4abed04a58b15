// The rewind commands as a front end of the agent: preview, ask, apply, and ask again if the plan has changed.
import { createAgent } from "../../agent/agent.ts";
import { isTerminal, STDERR, STDIN } from "../../exec/stdio.ts";
import { UserError } from "../../host/errors.ts";
import { printable } from "../../host/printable.ts";
import type { Agent } from "../../protocol/agent.ts";
import type { Consent, RestoreChoice, RewindPlace, RewindPreview, RewindResult } from "../../protocol/rewind.ts";
import { configRequest } from "../shared-flags.ts";
import { counted, print, progressLine, type RewindCall } from "./shared.ts";

export interface Session {
  request: Agent["request"];
  place: RewindPlace;
}

export function openSession({ host, flags }: RewindCall): Session {
  const progress = progressLine();
  const agent = createAgent(host, {
    originator: "codex_cli_rs",
    source: "cli",
    ask: async () => ({ decision: "decline" }),
    onEvent: (event) => event.type === "snapshot/progress" && progress.update(event.done, event.total),
  });
  return {
    request: (method, params) => agent.request(method, params).finally(progress[Symbol.dispose]),
    place: { config: configRequest(flags), thread: flags.thread },
  };
}

export const canAsk = (): boolean => isTerminal(STDIN) && isTerminal(STDERR);

const PATHS_SHOWN = 30;

function describe({ files, conversation }: RewindPreview, isUndo: boolean): string[] {
  const group = (label: string, paths: string[]) => [
    ...paths.slice(0, PATHS_SHOWN).map((path) => `  ${label.padEnd(12)}${path.replaceAll("\n", "\\n")}`),
    ...(paths.length > PATHS_SHOWN ? [`  ${label.padEnd(12)}and ${paths.length - PATHS_SHOWN} more`] : []),
  ];
  const turns = conversation && counted(conversation.turnIds.length, "turn");
  const lines = turns ? [`Conversation: ${turns} ${isUndo ? "brought back" : "removed"}`] : [];
  if (!files) return lines;
  return [
    ...lines,
    `Files: ${files.restored.length} restored, ${files.deleted.length} deleted`,
    ...group("restored", files.restored),
    ...group("deleted", files.deleted),
    ...group("folder", files.folders),
    ...group("kept", files.kept),
    ...group("conflict", files.conflicts),
    ...group("no snapshot", files.unprotected),
    ...(files.kept.length > 0 ? ["Kept files were changed from outside this conversation, or moved in."] : []),
    ...(files.conflicts.length > 0
      ? ["A conflict is left as it is, because a change from outside is in the way."]
      : []),
  ];
}

export function report(call: RewindCall, preview: RewindPreview, isUndo: boolean, closing: string): void {
  const { restored = [], deleted = [], kept = [], conflicts = [], unprotected = [] } = preview.files ?? {};
  const json = { restored, deleted, kept, conflicts, unprotected: unprotected.length > 0 ? unprotected : undefined };
  print(call, json, [...describe(preview, isUndo), closing]);
}

export interface RewindAction {
  isUndo: boolean;
  preview(): Promise<RewindPreview | null>;
  apply(consent: Consent): Promise<RewindResult>;
}

export function restoreAction({ request, place }: Session, choice: RestoreChoice): RewindAction {
  return {
    isUndo: false,
    preview: () => request("rewind/preview", { ...place, ...choice }),
    apply: (consent) => request("rewind/restore", { ...place, ...choice, ...consent }),
  };
}

export function undoAction({ request, place }: Session): RewindAction {
  return {
    isUndo: true,
    preview: () => request("rewind/undo/preview", place),
    apply: (consent) => request("rewind/undo", { ...place, ...consent }),
  };
}

async function askAndApply({ isUndo, preview, apply }: RewindAction): Promise<RewindResult | undefined> {
  const { confirm, note } = await import("@clack/prompts");
  const output = process.stderr;
  let agreed = await preview();
  if (!agreed) return apply({});
  for (let title = isUndo ? "Undo" : "Rewind"; ; title = "Things have changed since, and so has the plan") {
    note(printable(describe(agreed, isUndo).join("\n")), title, { output, format: (line) => line });
    if ((await confirm({ message: "Go ahead?", output })) !== true) return undefined;
    const result: RewindResult = await apply({ agreed });
    if (result.applied) return result;
    agreed = result;
  }
}

export async function rewindWithConsent(
  call: RewindCall,
  action: RewindAction,
  yes: boolean | undefined,
): Promise<number> {
  if (!yes && !canAsk()) throw new UserError("There is no terminal to ask on. Add --yes to go ahead.");
  const result = yes ? await action.apply({}) : await askAndApply(action);
  if (!result) return 1;
  const closing = action.isUndo ? "Undone." : "Rewound. `codex rewind undo` takes it back.";
  if (yes || call.flags.json) report(call, result, action.isUndo, closing);
  else print(call, null, [closing]);
  return 0;
}
