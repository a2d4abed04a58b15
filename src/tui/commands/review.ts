// /review: picks what to review, and starts the review.
import { UserError } from "../../host/errors.ts";
import type { ReviewTarget } from "../../protocol/workspace.ts";
import type { Ui } from "../ui.ts";
import { choose } from "../views/menu.ts";
import { askText } from "../views/text-input.ts";

type Picker = (ui: Ui) => Promise<ReviewTarget | undefined>;

const pickBranch: Picker = async (ui) => {
  const { branches } = await ui.agent.request("review/choices", { threadId: ui.thread.id });
  if (branches.length === 0) throw new UserError("There is no other branch.");
  const choices = branches.map((branch) => ({ label: branch, value: { type: "baseBranch", branch } as const }));
  return choose(ui, { title: "Against which branch?", choices });
};

const pickCommit: Picker = async (ui) => {
  const { commits } = await ui.agent.request("review/choices", { threadId: ui.thread.id });
  if (commits.length === 0) throw new UserError("There is no commit yet.");
  const choices = commits.map((commit) => {
    return { label: commit.sha.slice(0, 7), description: commit.title, value: { type: "commit", ...commit } as const };
  });
  return choose(ui, { title: "Which commit?", choices });
};

const describe: Picker = async (ui) => {
  const instructions = await askText(ui, { title: "What should be reviewed?" });
  return instructions ? { type: "custom", instructions } : undefined;
};

async function pickTarget(ui: Ui): Promise<ReviewTarget | undefined> {
  const choices: { label: string; value: Picker }[] = [
    { label: "This branch, against another", value: pickBranch },
    { label: "Uncommitted changes", value: async () => ({ type: "uncommittedChanges" }) },
    { label: "A commit", value: pickCommit },
    { label: "Something else, in your words", value: describe },
  ];
  return (await choose(ui, { title: "Review what?", choices }))?.(ui);
}

export async function review(ui: Ui, text: string): Promise<void> {
  const target: ReviewTarget | undefined = text ? { type: "custom", instructions: text } : await pickTarget(ui);
  if (target) await ui.agent.request("review/start", { threadId: ui.thread.id, target });
}
