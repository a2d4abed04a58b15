// The rewind commands as a front end of the agent: preview, ask, apply, and ask again if the plan has changed.
import { resolve } from "node:path";
import { createAgent } from "../../agent/agent.ts";
import { isTerminal, STDERR, STDIN } from "../../exec/stdio.ts";
import { ThreadOpenElsewhere, UserError } from "../../host/errors.ts";
import { printable } from "../../host/printable.ts";
import { leftovers, type RestoreSelection } from "../../host/rewind-wording.ts";
import type { Agent } from "../../protocol/agent.ts";
import type { Consent, RestoreChoice, RewindPlace, RewindPreview, RewindResult } from "../../protocol/rewind.ts";
import { UNATTENDED } from "../remote.ts";
import { configRequest } from "../shared-flags.ts";
import { describePlan, printPlan } from "./report.ts";
import { print, progressLine, type RewindCall } from "./shared.ts";

export interface Session {
  request: Agent["request"];
  place: RewindPlace;
  /** The person's paths start at their own folder, which may lie inside the workspace. */
  withFullPaths<Choice extends Partial<RestoreChoice>>(choice: Choice): Choice;
}

function adviseOnOpenThread(error: unknown): never {
  if (!(error instanceof ThreadOpenElsewhere)) throw error;
  throw new UserError(
    "The conversation is open in another process. Use /rewind there, or close it first. " +
      "`codex rewind restore N --scope files` works while it is open.",
  );
}

export function openSession({ host, flags }: RewindCall): Session {
  const config = configRequest(flags);
  const full = (paths?: string[]) => paths?.map((path) => resolve(host.cwd, config.cwd ?? ".", path));
  const progress = progressLine();
  const agent = createAgent(host, {
    ...UNATTENDED,
    onEvent: (event) => event.type === "snapshot/progress" && progress.update(event.done, event.total),
  });
  return {
    request: (method, params) =>
      agent.request(method, params).catch(adviseOnOpenThread).finally(progress[Symbol.dispose]),
    place: { config, thread: flags.thread },
    withFullPaths: (choice) => ({
      ...choice,
      paths: full(choice.paths),
      except: full(choice.except),
      also: full(choice.also),
    }),
  };
}

export const canAsk = (): boolean => isTerminal(STDIN) && isTerminal(STDERR);

export interface RewindAction {
  isUndo: boolean;
  selection: RestoreSelection;
  preview(): Promise<RewindPreview | null>;
  apply(consent: Consent): Promise<RewindResult>;
}

export function restoreAction({ request, place, withFullPaths }: Session, choice: RestoreChoice): RewindAction {
  return {
    isUndo: false,
    selection: choice,
    preview: () => request("rewind/preview", { ...place, ...withFullPaths(choice) }),
    apply: (consent) => request("rewind/restore", { ...place, ...withFullPaths(choice), ...consent }),
  };
}

export function undoAction({ request, place }: Session): RewindAction {
  return {
    isUndo: true,
    selection: {},
    preview: () => request("rewind/undo/preview", place),
    apply: (consent) => request("rewind/undo", { ...place, ...consent }),
  };
}

async function askAndApply(action: RewindAction): Promise<RewindResult | undefined> {
  const { isUndo, preview, apply } = action;
  const { confirm, note } = await import("@clack/prompts");
  const output = process.stderr;
  let agreed = await preview();
  if (!agreed) return apply({});
  for (let title = isUndo ? "Undo" : "Rewind"; ; title = "Things have changed since, and so has the plan") {
    note(printable(describePlan(agreed, action).join("\n")), title, { output, format: (line) => line });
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
  const stayed = result.files ? leftovers(result.files, action.selection).map(({ text }) => text) : [];
  const outcome = `${action.isUndo ? "Undone" : "Rewound"}${stayed.length > 0 ? ", except for what is named above" : ""}.`;
  const closing = action.isUndo ? outcome : `${outcome} \`codex rewind undo\` takes it back.`;
  if (yes || call.flags.json) printPlan(call, result, action, closing);
  else print(call, null, [...stayed, closing]);
  return 0;
}
