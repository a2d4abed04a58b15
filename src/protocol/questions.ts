// What the agent asks of the person, and what they can answer.
import * as v from "valibot";
import { flag, jsonObject, kind, number, OfThread, OfTurn, text, texts } from "./fields.ts";
import { FileChange } from "./items.ts";
import { Elicitation, ElicitationAnswer } from "./mcp.ts";

export const HOST_PROTOCOLS = ["http", "https", "socks5_tcp"] as const;

const About = { itemId: text, reason: text };

export type Approval = v.InferOutput<typeof Approval>;
const Approval = v.variant("type", [
  kind("command", { ...About, argv: texts, cwd: text, sandboxed: flag, prefix: v.optional(texts) }),
  // `writes` are the files that would really change, with links resolved.
  kind("fileChange", { ...About, changes: v.array(FileChange), writes: texts }),
  // `keyPath` is where in config.toml a lasting approval would go.
  kind("mcpToolCall", { ...About, server: text, tool: text, arguments: jsonObject, keyPath: v.optional(texts) }),
  // `argv` is the newest running command, and so most likely the one that is connecting. An `accept` lasts for the turn.
  kind("host", { ...About, argv: texts, cwd: text, host: text, port: number, protocol: v.picklist(HOST_PROTOCOLS) }),
]);

/** More than the profile allows. The paths have their links resolved. */
export type Permissions = v.InferOutput<typeof Permissions>;
const Permissions = v.object({ write: texts, network: flag });

/** Only a person answers a question about `permissions`, and their `accept` lasts for the turn. */
export type Question = v.InferOutput<typeof Question>;
const Question = v.intersect([
  v.variant("type", [Approval, kind("permissions", { ...About, ...Permissions.entries, cwd: text })]),
  v.object(OfTurn),
]);

/**
 * `acceptPrefix` lasts: it adds the question's prefix or host to the rules, or approves its MCP tool in config.toml.
 * After `decline` the turn goes on; `cancel` ends it. `only` narrows a yes to some of the permissions asked for.
 */
export type Answer = v.InferOutput<typeof Answer>;
const Answer = v.variant("decision", [
  v.object({
    decision: v.picklist(["accept", "acceptForSession", "acceptPrefix", "cancel"]),
    only: v.optional(Permissions),
  }),
  v.object({ decision: v.literal("decline"), reason: v.optional(text) }),
]);

/** `header` is a word or two. */
export type UserQuestion = v.InferOutput<typeof UserQuestion>;
const UserQuestion = v.object({
  id: text,
  header: text,
  question: text,
  options: v.array(v.object({ label: text, description: text })),
});

export type UserInputRequest = v.InferOutput<typeof UserInputRequest>;
export const UserInputRequest = v.object({ ...OfTurn, itemId: text, questions: v.array(UserQuestion) });

/** By question id, the chosen label and then any note as `user_note: TEXT`. A skipped question has no answers. */
export type UserAnswers = v.InferOutput<typeof UserAnswers>;
export const UserAnswers = v.record(text, v.object({ answers: texts }));

export type ElicitationRequest = v.InferOutput<typeof ElicitationRequest>;
const ElicitationRequest = v.intersect([Elicitation, v.object({ ...OfThread, turnId: v.nullable(text) })]);

/** The three kinds of question, by the method of a `FrontEnd` that puts each to the person. */
export const QUESTIONS = {
  ask: { params: Question, result: Answer },
  requestUserInput: { params: UserInputRequest, result: UserAnswers },
  elicit: { params: ElicitationRequest, result: ElicitationAnswer },
};
