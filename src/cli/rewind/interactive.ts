// Plain `codex rewind`: asks what to rewind, and to where.
import { select } from "@clack/prompts";
import { UserError } from "../../host/errors.ts";
import { printable } from "../../host/printable.ts";
import type { RewindScope } from "../../protocol/rewind.ts";
import { canAsk, openSession, restoreAction, rewindWithConsent, undoAction } from "./session.ts";
import { counted, type RewindCall } from "./shared.ts";

const SCOPES: { value: RewindScope | "undo"; label: string }[] = [
  { value: "both", label: "Files and conversation" },
  { value: "conversation", label: "Conversation only" },
  { value: "files", label: "Files only" },
];

export async function chooseAndRewind(call: RewindCall): Promise<number> {
  if (!canAsk()) throw new UserError("There is no terminal to ask on. Use `codex rewind list` and `restore N --yes`.");
  const session = openSession(call);
  const output = process.stderr;
  const points = await session.request("rewind/list", session.place);
  const undo = undoAction(session);
  const options =
    points.length > 0 ? SCOPES.filter(({ value }) => value === "files" || points[0]?.thread !== "manual") : [];
  if (await undo.preview()) options.push({ value: "undo", label: "Undo last rewind" });
  if (options.length === 0) throw new UserError("There is nothing to rewind in this folder yet.");

  const scope = await select({ message: "What do you want to rewind?", options, output });
  if (typeof scope === "symbol") return 1;
  if (scope === "undo") return rewindWithConsent(call, undo, false);
  const number = await select({
    message: "To just before which message?",
    options: points.toReversed().map(({ number, prompt, changed }) => ({
      value: number,
      label: `${number}. ${printable(prompt.slice(0, 60))}`,
      hint: `${counted(changed, "file")} changed`,
    })),
    maxItems: 12,
    output,
  });
  return typeof number === "symbol" ? 1 : rewindWithConsent(call, restoreAction(session, { number, scope }), false);
}
