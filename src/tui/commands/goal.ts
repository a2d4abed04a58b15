// /goal. The agent reports each change, and the transcript shows that.
import { textInput } from "../input.ts";
import { describeGoal } from "../status/goal.ts";
import type { Ui } from "../ui.ts";
import { confirm } from "../views/menu.ts";

export async function goal(ui: Ui, text: string): Promise<void> {
  const { agent } = ui;
  const threadId = ui.thread.id;
  const { goal: present } = await agent.request("thread/goal/get", { threadId });
  if (!/^(|clear|edit|pause|resume)$/.test(text)) {
    const isUnfinished = present && present.status !== "complete";
    const question = { title: "Replace the unfinished goal?", subtitle: present?.objective, yes: "Yes, replace it" };
    const tokenBudget = present?.status === "budgetLimited" ? null : undefined;
    try {
      if (isUnfinished && !(await confirm(ui, question))) return ui.setDraft(textInput(`/goal ${text}`));
      await agent.request("thread/goal/set", { threadId, objective: text, status: "active", tokenBudget });
    } catch (error) {
      ui.setDraft(textInput(`/goal ${text}`));
      throw error;
    }
  } else if (!present) ui.notice("This thread has no goal. Set one with /goal OBJECTIVE.");
  else if (text === "") ui.notice(describeGoal(present));
  else if (text === "clear") await agent.request("thread/goal/clear", { threadId });
  else if (text === "edit") ui.setDraft(textInput(`/goal ${present.objective}`));
  else await agent.request("thread/goal/set", { threadId, status: text === "pause" ? "paused" : "active" });
}
