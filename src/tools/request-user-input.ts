import * as v from "valibot";
import type { UserAnswers, UserQuestion } from "../protocol/questions.ts";
import { jsonResult } from "./outcome.ts";
import { type CallContext, described, jsonTool, type Tool } from "./tool.ts";

const Option = v.object({
  label: described(v.string(), "A few words."),
  description: described(v.string(), "One sentence on what choosing it means."),
});

const Question = v.object({
  id: described(v.string(), "Names the answer, in snake_case."),
  header: described(v.string(), "The topic, in at most 12 characters."),
  question: v.string(),
  options: described(
    v.pipe(v.array(Option), v.minLength(1)),
    "Two or three that exclude each other, the one you recommend first. The user can always write their own.",
  ),
});

export type AskUser = (questions: UserQuestion[], context: CallContext) => Promise<UserAnswers>;

export const requestUserInputTool = (ask: AskUser): Tool =>
  jsonTool({
    name: "request_user_input",
    description:
      "Asks the user up to three questions and waits for the answers. Use it only for what you cannot find out.",
    runsAlone: true,
    isDirect: true,
    parameters: { questions: v.pipe(v.array(Question), v.minLength(1)) },
    async run({ questions }, context) {
      return { output: JSON.stringify({ answers: await ask(questions, context) }) };
    },
  });

export const requestUserInputAsyncTool: Tool = jsonTool({
  name: "request_user_input_async",
  isDirect: true,
  description: "Asks the user without waiting. Go on with what does not depend on it; any answer comes as a message.",
  parameters: {
    questions: v.pipe(
      v.array(v.object({ title: v.string(), options: v.optional(v.array(v.string())) })),
      v.minLength(1),
    ),
  },
  async run({ questions }, { itemId: id, report }) {
    const text = questions.map(({ title, options = [] }) => [title, ...options].join("\n- ")).join("\n\n");
    report({ type: "item/completed", item: { type: "agentMessage", id, text, phase: "commentary", questions } });
    return jsonResult({ accepted: true });
  },
});
