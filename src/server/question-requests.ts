// The agent's questions as requests to a client, in Codex's shapes or in the agent's own, and the answers read back.
import * as v from "valibot";
import { shellJoin } from "../host/quote.ts";
import type { FrontEnd } from "../protocol/agent.ts";
import { OfTurn } from "../protocol/fields.ts";
import { ElicitationAnswer } from "../protocol/mcp.ts";
import {
  type Answer,
  type ElicitationRequest,
  QUESTIONS,
  type Question,
  UserAnswers,
  UserInputRequest,
} from "../protocol/questions.ts";
import type { Client } from "./client.ts";
import { Granted, Profile, profileOf, readGranted } from "./permissions.ts";
import type { Questions, ServerRequest } from "./questions.ts";

const Decision = v.union([
  v.picklist(["accept", "acceptForSession", "decline", "cancel"]),
  v.object({ acceptWithExecpolicyAmendment: v.object({ execpolicy_amendment: v.array(v.string()) }) }),
  v.object({
    applyNetworkPolicyAmendment: v.object({
      network_policy_amendment: v.object({ host: v.string(), action: v.picklist(["allow", "deny"]) }),
    }),
  }),
]);
const Decided = v.object({ decision: Decision });
const Answered = v.object({ answers: UserAnswers });
const Elicited = v.object({ ...ElicitationAnswer.entries, content: v.nullish(ElicitationAnswer.entries.content) });

const OfApproval = { ...OfTurn, itemId: v.string(), startedAtMs: v.number(), reason: v.string() };

export const SERVER_REQUESTS: Record<string, { params: v.GenericSchema; result: v.GenericSchema }> = {
  "item/commandExecution/requestApproval": {
    params: v.looseObject({
      ...OfApproval,
      command: v.string(),
      cwd: v.string(),
      availableDecisions: v.array(Decision),
    }),
    result: Decided,
  },
  "item/fileChange/requestApproval": { params: v.looseObject(OfApproval), result: Decided },
  "item/permissions/requestApproval": {
    params: v.looseObject({ ...OfApproval, cwd: v.string(), permissions: Profile }),
    result: Granted,
  },
  "item/tool/requestUserInput": { params: UserInputRequest, result: Answered },
  "mcpServer/elicitation/request": {
    params: v.looseObject({
      threadId: v.string(),
      serverName: v.string(),
      message: v.string(),
      mode: v.picklist(["form", "url"]),
    }),
    result: Elicited,
  },
};

function readElicited(result: unknown): ElicitationAnswer {
  return v.is(Elicited, result)
    ? { action: result.action, content: result.content ?? undefined }
    : { action: "decline" };
}

function approvalRequest(question: Question): ServerRequest<Answer> {
  const { threadId, turnId, itemId, reason } = question;
  if (question.type === "mcpToolCall") {
    const { server: serverName, tool } = question;
    const message = `Allow ${serverName} to run ${tool} with ${JSON.stringify(question.arguments)}?`;
    const form = { mode: "form", message, requestedSchema: { type: "object", properties: {} } };
    return {
      method: "mcpServer/elicitation/request",
      params: { threadId, turnId, serverName, ...form, _meta: { codex_approval_kind: "mcp_tool_call" } },
      read: (result) => ({ decision: readElicited(result).action }),
    };
  }
  const prefix = question.type === "command" ? question.prefix : undefined;
  const hostRule = question.type === "host" ? { host: question.host, action: "allow" } : undefined;
  const amendment =
    (prefix && { acceptWithExecpolicyAmendment: { execpolicy_amendment: prefix } }) ??
    (hostRule && { applyNetworkPolicyAmendment: { network_policy_amendment: hostRule } });
  const read = (result: unknown): Answer => {
    if (!v.is(Decided, result)) return { decision: "decline" };
    if (typeof result.decision === "string") return { decision: result.decision };
    // Only the rule that was offered can be added.
    if (Bun.deepEquals(result.decision, amendment)) return { decision: "acceptPrefix" };
    return { decision: "applyNetworkPolicyAmendment" in result.decision ? "decline" : "accept" };
  };
  const common = { threadId, turnId, itemId, reason, startedAtMs: Date.now() };
  if (question.type === "permissions") {
    const params = { ...common, cwd: question.cwd, permissions: profileOf(question) };
    return { method: "item/permissions/requestApproval", params, read: readGranted };
  }
  if (question.type === "fileChange") return { method: "item/fileChange/requestApproval", params: common, read };
  const command = shellJoin(question.argv);
  const params = {
    ...common,
    environmentId: "local",
    command,
    cwd: question.cwd,
    commandActions: [{ type: "unknown", command }],
    proposedExecpolicyAmendment: prefix,
    availableDecisions: [
      "accept",
      ...(prefix ? [] : ["acceptForSession"]),
      ...(amendment ? [amendment] : []),
      "decline",
      "cancel",
    ],
    ...(question.type === "host" && {
      approvalId: crypto.randomUUID(),
      networkApprovalContext: { host: question.host, protocol: question.protocol.replace("_tcp", "Tcp") },
      proposedNetworkPolicyAmendments: [hostRule],
    }),
  };
  return { method: "item/commandExecution/requestApproval", params, read };
}

function userInputRequest(request: UserInputRequest): ServerRequest<UserAnswers> {
  const questions = request.questions.map((question) => ({ ...question, isOther: true, isSecret: false }));
  return {
    method: "item/tool/requestUserInput",
    params: { ...request, questions, isBlocking: true },
    read: (result) => (v.is(Answered, result) ? result.answers : {}),
  };
}

function elicitationRequest(request: ElicitationRequest): ServerRequest<ElicitationAnswer> {
  const more =
    request.mode === "url"
      ? { elicitationId: crypto.randomUUID() }
      : { requestedSchema: { type: "object", ...request.requestedSchema } };
  return { method: "mcpServer/elicitation/request", params: { ...request, ...more }, read: readElicited };
}

function either<Answer>(
  codex: ServerRequest<Answer>,
  own: ServerRequest<Answer>,
): (client: Client) => ServerRequest<Answer> {
  return (client) => (client.capabilities?.agentApi ? own : codex);
}

export function questionHandlers(questions: Questions): Pick<FrontEnd, "ask" | "requestUserInput" | "elicit"> {
  return {
    ask(params, withdrawn) {
      const read = (result: unknown): Answer => (v.is(QUESTIONS.ask.result, result) ? result : { decision: "decline" });
      const requestFor = either(approvalRequest(params), { method: "agent/ask", params, read });
      const asked = { threadId: params.threadId, flag: "waitingOnApproval", requestFor } as const;
      return questions.ask(asked, withdrawn, { decision: "decline" });
    },
    requestUserInput(params, withdrawn) {
      const read = (result: unknown) => (v.is(UserAnswers, result) ? result : {});
      const requestFor = either(userInputRequest(params), { method: "agent/requestUserInput", params, read });
      return questions.ask({ threadId: params.threadId, flag: "waitingOnUserInput", requestFor }, withdrawn, {});
    },
    elicit(params, withdrawn) {
      const requestFor = either(elicitationRequest(params), { method: "agent/elicit", params, read: readElicited });
      const asked = { threadId: params.threadId, flag: "waitingOnUserInput", requestFor } as const;
      return questions.ask(asked, withdrawn, { action: "cancel" });
    },
  };
}
