// The apply_patch tool.
import { PATCH_GRAMMAR } from "../patch/grammar.ts";
import { parsePatch, respell } from "../patch/parse.ts";
import type { Shells } from "../shell/terminals.ts";
import description from "./descriptions/apply-patch.md" with { type: "text" };
import type { PatchAction } from "./outcome.ts";
import { rewrittenCommand, type Tool, textTool } from "./tool.ts";

/** Hooks know a patch by any of these names. */
export const EDIT_NAMES = ["apply_patch", "Edit", "Write"];

export function patchAction(text: string, cwd: string, shells: Shells, finish: PatchAction["finish"]): PatchAction {
  const patch = respell(parsePatch(text), (path) => shells.pathOf(path));
  const notesIn = (report: string) => report.split("\n").filter((line) => !/^(Success\. |[AMD] |$)/.test(line));
  return { does: "applyPatch", patch, cwd, finish: (report) => ({ ...finish(report), notes: notesIn(report) }) };
}

export const applyPatchTool = (cwd: string, shells: Shells): Tool =>
  textTool({
    name: "apply_patch",
    description,
    grammar: PATCH_GRAMMAR,
    returns: "string",
    runsAlone: true,
    hookView: (input) => ({ names: EDIT_NAMES, input: { command: input }, rewrite: rewrittenCommand }),
    run: async (text) => patchAction(text, cwd, shells, (output) => ({ output })),
  });
