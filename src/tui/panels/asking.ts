// Puts the agent's questions to the person, and notes their answers in the transcript.

import type { OpenQuestion } from "../../protocol/items.ts";
import type { Answer, Question, UserAnswers, UserInputRequest } from "../../protocol/questions.ts";
import type { Chat } from "../chat/chat.ts";
import type { Session } from "../chat/session.ts";
import { textInput } from "../input.ts";
import { clean, hang, headline } from "../text.ts";
import { style } from "../theme.ts";
import { branch } from "../transcript/tool-cells.ts";
import { menu } from "../views/menu.ts";
import { approval, subjectOf } from "./approval.ts";
import { Questions } from "./questions.ts";

const SCOPES = { accept: "this once", acceptForSession: "for this session", acceptPrefix: "from now on" };

export async function askApproval(chat: Chat, question: Question, withdrawn: AbortSignal): Promise<Answer> {
  const session = chat.sessions.showing(question.threadId);
  const { cwd } = session.thread;
  chat.notify("approval-requested", `may I ${subjectOf(question, cwd)}`);
  const view = approval(chat.stage, question, cwd, withdrawn);
  session.transcript.setAwaitsApproval(question.itemId, true);
  // The diff to judge is at the end of the transcript.
  if (question.type === "fileChange" && !chat.viewport.mode) chat.viewport.toEnd();
  const answer = (await chat.panels.ask(question.threadId, view, withdrawn)) ?? { decision: "cancel" };
  session.transcript.setAwaitsApproval(question.itemId, false);
  const scopes = question.type === "permissions" ? { ...SCOPES, accept: "for this turn" } : SCOPES;
  if (answer.decision === "decline")
    session.notice(`You declined${answer.reason ? `: ${answer.reason}` : ""}`, "refused");
  else if (answer.decision !== "cancel") session.notice(`You approved that ${scopes[answer.decision]}`, "approved");
  return answer;
}

export async function askQuestions(
  chat: Chat,
  request: UserInputRequest,
  withdrawn: AbortSignal,
): Promise<UserAnswers> {
  const { threadId, questions } = request;
  const session = chat.sessions.showing(threadId);
  chat.notify("plan-mode-prompt", questions[0]?.question ?? "");
  const answers = await chat.panels.ask<UserAnswers>(
    threadId,
    (close) => new Questions(chat.stage.keymap, questions, close),
    withdrawn,
  );
  if (!answers) {
    if (withdrawn.aborted) return {};
    // The turn must have stopped before the tool returns, or the model would go on without answers.
    session.interrupt();
    return new Promise((resolve) => withdrawn.addEventListener("abort", () => resolve({})));
  }
  const render = (width: number) => {
    const rows = questions.flatMap(({ id, question }) => {
      const given = answers[id]?.answers.map((answer) => answer.replace(/^user_note: /, "")).join(": ");
      return [
        ...hang("", clean(question), width - 4),
        ...hang("  ", style.accent(clean(given || "skipped")), width - 4),
      ];
    });
    return [headline("You answered"), ...branch(rows)];
  };
  session.transcript.add({ type: "printed", render });
  return answers;
}

/** The turn goes on meanwhile, and a choice reaches it as a message. Any other answer is typed like one. */
export async function offerAnswers(chat: Chat, session: Session, questions: OpenQuestion[]): Promise<void> {
  chat.notify("plan-mode-prompt", questions[0]?.title ?? "");
  const answers: string[] = [];
  for (const { title, options = [] } of questions.filter(({ options }) => options?.length)) {
    const offer = { title, choices: options.map((label) => ({ label, value: label })), cancelLabel: "answer in words" };
    const chosen = await chat.panels.ask(session.thread.id, menu(chat.stage, offer));
    if (chosen === undefined) break;
    answers.push(`> ${title}\n${chosen}`);
  }
  if (answers.length > 0) session.submit(textInput(answers.join("\n\n")));
}

/** After a turn of Plan mode that proposed `plan`. */
export async function offerPlan(chat: Chat, session: Session, plan: string): Promise<void> {
  const { ui, stage } = chat;
  const threadId = session.thread.id;
  const choices = [
    { value: "here", label: "Yes, implement it", description: "Leave Plan mode and start" },
    { value: "fresh", label: "Yes, in a fresh context", description: "Start a new thread with only the plan" },
    { value: "stay", label: "No, keep planning", description: "Stay in Plan mode" },
  ];
  chat.notify("plan-mode-prompt", "the plan is ready");
  const chosen = await chat.panels.ask(threadId, menu(stage, { title: "Implement this plan?", choices }));
  if (chosen === "here") {
    ui.thread = await ui.agent.request("thread/settings/update", { threadId, mode: "default" });
    session.submit(textInput("Implement the plan."));
  } else if (chosen === "fresh") {
    await ui.switchTo(await ui.agent.request("thread/start", { config: ui.config }));
    ui.submit(textInput(`Implement this plan, which we agreed on earlier.\n\n${plan.trim()}`));
  }
}
