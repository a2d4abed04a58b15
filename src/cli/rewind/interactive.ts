// Plain `codex rewind`: asks what to rewind, and to where.
import { select } from "@clack/prompts";
import { UserError } from "../../host/errors.ts";
import { plural } from "../../host/plural.ts";
import { printable } from "../../host/printable.ts";
import { listPaths } from "../../host/rewind-wording.ts";
import type { RestoreChoice, RewindPoint, RewindScope } from "../../protocol/rewind.ts";
import { canAsk, openSession, restoreAction, rewindWithConsent, undoAction } from "./session.ts";
import type { RewindCall } from "./shared.ts";

const SCOPES: { value: RewindScope | "undo"; label: string }[] = [
  { value: "both", label: "Files and conversation" },
  { value: "conversation", label: "Conversation only" },
  { value: "files", label: "Files only, to a message or to a step of its turn" },
];

/** Steps are offered only for the files, and the first is left out, since it is the point itself. */
function optionsFor(point: RewindPoint, scope: RewindScope): { value: RestoreChoice; label: string; hint: string }[] {
  const { number, prompt, changed, steps = [] } = point;
  const label = (text: string) => printable(text.slice(0, 60)).replaceAll("\n", " ");
  return [
    { value: { number, scope }, label: label(`${number}. ${prompt}`), hint: `${plural(changed, "file")} changed` },
    ...(scope === "files" ? steps.slice(1) : []).map((step) => ({
      value: { number, scope, step: step.number },
      label: label(`   ${number}.${step.number} ${step.cause}`),
      hint: printable(listPaths(step.paths, 2)),
    })),
  ];
}

export async function chooseAndRewind(call: RewindCall): Promise<number> {
  if (!canAsk()) throw new UserError("There is no terminal to ask on. Use `codex rewind list` and `restore N --yes`.");
  const session = openSession(call);
  const output = process.stderr;
  const points = await session.request("rewind/list", { ...session.place, steps: true });
  const undo = undoAction(session);
  const withMessage = points.filter(({ thread, isFilesOnly }) => thread !== "manual" && !isFilesOnly);
  const pointsFor = (scope: RewindScope | "undo") => (scope === "files" ? points : withMessage);
  const options = SCOPES.filter(({ value }) => pointsFor(value).length > 0);
  if (await undo.preview()) options.push({ value: "undo", label: "Undo last rewind" });
  if (options.length === 0) throw new UserError("There is nothing to rewind in this folder yet.");

  const scope = await select({ message: "What do you want to rewind?", options, output });
  if (typeof scope === "symbol") return 1;
  if (scope === "undo") return rewindWithConsent(call, undo, false);
  const choice = await select({
    message: `To just before which message${scope === "files" ? " or step" : ""}?`,
    options: pointsFor(scope)
      .toReversed()
      .flatMap((point) => optionsFor(point, scope)),
    maxItems: 12,
    output,
  });
  return typeof choice === "symbol" ? 1 : rewindWithConsent(call, restoreAction(session, choice), false);
}
