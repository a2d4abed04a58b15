// The apply_patch tool. What the person approves is the plan that is applied.
import { applyPlan } from "../patch/apply.ts";
import { PATCH_GRAMMAR } from "../patch/grammar.ts";
import { parsePatch, respell } from "../patch/parse.ts";
import { planPatch } from "../patch/plan.ts";
import type { FileChangeItem } from "../protocol/items.ts";
import { judgeWrites } from "../sandbox/judge.ts";
import { accessTo } from "../sandbox/policy.ts";
import description from "./descriptions/apply-patch.md" with { type: "text" };
import { Declined, type Tool, type ToolContext, textTool } from "./tool.ts";

/** Returns the report for the model. */
export async function applyPatch(text: string, cwd: string, context: ToolContext): Promise<string> {
  const { guard, itemId } = context;
  const patch = respell(parsePatch(text), (path) => context.shells.pathOf(path));
  const plan = planPatch(patch, cwd, (path) => accessTo(guard.sandbox, path) !== "deny");
  const verdict = judgeWrites(plan.writes, guard);
  const item: FileChangeItem = { type: "fileChange", id: itemId, changes: plan.changes, status: "inProgress" };
  context.report({ type: "item/started", item });
  try {
    if (verdict.kind === "refuse") throw new Declined(verdict.reason);
    if (verdict.kind === "ask") {
      const { changes, writes } = plan;
      await context.approve({ type: "fileChange", itemId, reason: verdict.reason, changes, writes });
    }
    const report = context.activity ? context.activity.patch(plan.writes, () => applyPlan(plan)) : applyPlan(plan);
    context.report({ type: "item/completed", item: { ...item, status: "completed" } });
    return report;
  } catch (error) {
    const status = error instanceof Declined ? "declined" : "failed";
    context.report({ type: "item/completed", item: { ...item, status } });
    throw error;
  }
}

export const applyPatchTool: Tool = textTool({
  name: "apply_patch",
  description,
  grammar: PATCH_GRAMMAR,
  returns: "string",
  runsAlone: true,
  run: async (text, context) => ({ output: await applyPatch(text, context.config.cwd, context) }),
});
