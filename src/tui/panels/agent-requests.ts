// Puts the agent's questions to the person, and notes their answers in the transcript.

import type { OpenQuestion } from "../../protocol/items.ts";
import type { Answer, Question, UserAnswers, UserInputRequest } from "../../protocol/questions.ts";
import type { Session } from "../chat/session.ts";
import { textInput } from "../input.ts";
import type { TerminalScreen } from "../screen/screen.ts";
import { clean, headline, oneLine, truncate, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import { nested } from "../transcript/tool-cells.ts";
import type { Ui } from "../ui.ts";
import { menu } from "../views/menu.ts";
import { approval, lastsForTurn, subjectOf } from "./approval.ts";
import type { Panels } from "./panels.ts";
import { Questions } from "./questions.ts";

/** Where a request of the agent's shows. */
export interface RequestTarget {
  screen: TerminalScreen;
  panels: Panels;
  session: Session;
}

const LONGEST_SUBJECT = 46;
const SCOPES = { accept: "this once", acceptForSession: "for this session", acceptPrefix: "from now on" };

export async function askApproval(
  { screen, panels, session }: RequestTarget,
  question: Question,
  withdrawn: AbortSignal,
): Promise<Answer> {
  const { cwd } = session.thread;
  screen.notify("approval-requested", `may I ${subjectOf(question, cwd)}`);
  const view = approval(screen, question, cwd, withdrawn);
  // A command that wants a host is already running.
  session.transcript.setAwaitsApproval(question.itemId, question.type !== "host");
  const answer = (await panels.ask(question.threadId, view, withdrawn)) ?? { decision: "cancel" };
  session.transcript.setAwaitsApproval(question.itemId, false);
  const scopes = lastsForTurn(question) ? { ...SCOPES, accept: "for this turn" } : SCOPES;
  if (answer.decision === "decline")
    session.notice(`You declined${answer.reason ? `: ${answer.reason}` : ""}`, "refused");
  else if (answer.decision !== "cancel") {
    const subject = truncate(oneLine(subjectOf(question, cwd)), LONGEST_SUBJECT);
    session.notice(`You approved ${scopes[answer.decision]}: ${subject}`, "approved");
  }
  return answer;
}

export async function askQuestions(
  { screen, panels, session }: RequestTarget,
  request: UserInputRequest,
  withdrawn: AbortSignal,
): Promise<UserAnswers> {
  const { threadId, questions } = request;
  screen.notify("plan-mode-prompt", questions[0]?.question ?? "");
  const answers = await panels.ask<UserAnswers>(
    threadId,
    (close) => new Questions(screen.keymap, questions, close),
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
        ...wrapAfter("", clean(question), width - 4),
        ...wrapAfter("  ", style.accent(clean(given || "skipped")), width - 4),
      ];
    });
    return [headline("You answered"), ...nested(rows)];
  };
  session.transcript.add({ type: "printed", render });
  return answers;
}

/** Offers each question's options while the turn goes on. The choices reach the turn as a message. */
export async function offerAnswers(
  { screen, panels, session }: RequestTarget,
  questions: OpenQuestion[],
): Promise<void> {
  screen.notify("plan-mode-prompt", questions[0]?.title ?? "");
  const answers: string[] = [];
  for (const { title, options = [] } of questions.filter(({ options }) => options?.length)) {
    const offer = { title, choices: options.map((label) => ({ label, value: label })), cancelLabel: "answer in words" };
    const chosen = await panels.ask(session.thread.id, menu(screen, offer));
    if (chosen === undefined) break;
    answers.push(`> ${title}\n${chosen}`);
  }
  if (answers.length > 0) session.submit(textInput(answers.join("\n\n")));
}

/** Asks whether to implement the plan that a turn of Plan mode proposed. */
export async function offerPlan(ui: Ui, panels: Panels, session: Session, plan: string): Promise<void> {
  const threadId = session.thread.id;
  const choices = [
    { value: "here", label: "Yes, implement it", description: "Leave Plan mode and start" },
    { value: "fresh", label: "Yes, in a fresh context", description: "Start a new thread with only the plan" },
    { value: "stay", label: "No, keep planning", description: "Stay in Plan mode" },
  ];
  const chosen = await panels.ask(threadId, menu(ui, { title: "Implement this plan?", choices }));
  if (chosen === "here") {
    ui.thread = await ui.agent.request("thread/settings/update", { threadId, mode: "default" });
    session.submit(textInput("Implement the plan."));
  } else if (chosen === "fresh") {
    await ui.switchTo(await ui.agent.request("thread/start", { config: ui.config }));
    ui.submit(textInput(`Implement this plan, which we agreed on earlier.\n\n${plan.trim()}`));
  }
}
