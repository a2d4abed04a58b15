import * as v from "valibot";
import { described, jsonTool, type Tool } from "./tool.ts";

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

export const requestUserInputTool: Tool = jsonTool({
  name: "request_user_input",
  description:
    "Asks the user up to three questions and waits for the answers. Use it only for what you cannot find out.",
  runsAlone: true,
  parameters: { questions: v.pipe(v.array(Question), v.minLength(1)) },
  async run({ questions }, context) {
    return { output: JSON.stringify({ answers: await context.askUser(questions) }) };
  },
});
