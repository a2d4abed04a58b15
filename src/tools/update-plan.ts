import * as v from "valibot";
import { described, jsonTool, type Tool } from "./tool.ts";

const Step = v.object({ step: v.string(), status: v.picklist(["pending", "in_progress", "completed"]) });

export const updatePlanTool: Tool = jsonTool({
  name: "update_plan",
  description: "Shows the user your plan for a task of several steps. Send it again whenever a step's status changes.",
  returns: "string",
  parameters: {
    explanation: v.optional(described(v.string(), "Why the plan changed.")),
    plan: described(v.array(Step), "Every step, each a few words long. At most one is in progress."),
  },
  async run({ explanation, plan }, context) {
    context.report({ type: "turn/plan/updated", explanation: explanation ?? null, plan });
    return { output: "Plan updated" };
  },
});
