// Starting, steering and stopping turns and reviews.

import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { jsonObject, OfThread, OfTurn, text } from "../../protocol/fields.ts";
import { OutsideOutput } from "../../protocol/items.ts";
import { ReviewTarget } from "../../protocol/workspace.ts";
import type { ClientHub } from "../hub.ts";
import { type Methods, method } from "../method.ts";
import { applySettings, TurnSettings } from "../settings.ts";
import { Inputs, inputFrom, maybeText, Nothing, startedTurn, Turn } from "../shapes.ts";

function subjectOf(target: ReviewTarget): string {
  if (target.type === "baseBranch") return target.branch;
  if (target.type === "commit") return target.sha;
  return target.type === "custom" ? target.instructions : "current changes";
}

/** A request that was meant for a turn that has ended must not reach the next one. */
function expectRunning(hub: ClientHub, threadId: string, expected: string): void {
  const running = hub.loaded.get(threadId)?.turnId;
  if (running && running !== expected)
    throw new UserError(`expected active turn id \`${expected}\` but found \`${running}\``);
}

export const TURN_METHODS: Methods = {
  "turn/start": method({
    params: v.object({
      ...OfThread,
      ...TurnSettings,
      input: Inputs,
      toolOutput: v.nullish(OutsideOutput),
      outputSchema: v.nullish(jsonObject),
      serviceTierForTurn: maybeText,
    }),
    result: v.object({ turn: Turn }),
    answersFirst: true,
    async run(params, { hub }) {
      const { threadId } = params;
      const message = { threadId, input: inputFrom(params.input), toolOutput: params.toolOutput ?? undefined };
      await applySettings(hub.agent, hub.loaded.get(threadId)?.info, params);
      const steered = hub.loaded.get(threadId)?.turnId && (await hub.agent.request("turn/steer", message)).turnId;
      if (steered) return { turn: startedTurn(steered) };
      const options = {
        outputSchema: params.outputSchema ?? undefined,
        serviceTier: params.serviceTierForTurn ?? undefined,
      };
      return { turn: startedTurn((await hub.agent.request("turn/start", { ...message, ...options })).turnId) };
    },
  }),

  "turn/steer": method({
    params: v.object({ ...OfThread, expectedTurnId: text, input: Inputs }),
    result: v.object({ turnId: text }),
    async run({ threadId, expectedTurnId, input }, { hub }) {
      expectRunning(hub, threadId, expectedTurnId);
      const { turnId } = await hub.agent.request("turn/steer", { threadId, input: inputFrom(input) });
      // Clients look for these words, and then start a turn instead.
      if (!turnId) throw new UserError("no active turn to steer");
      return { turnId };
    },
  }),

  "turn/interrupt": method({
    params: v.object(OfTurn),
    result: Nothing,
    async run({ threadId, turnId }, { hub }) {
      if (turnId) expectRunning(hub, threadId, turnId);
      await hub.agent.request("turn/interrupt", { threadId });
    },
  }),

  "review/start": method({
    params: v.object({ ...OfThread, target: ReviewTarget, delivery: v.nullish(v.picklist(["inline", "detached"])) }),
    result: v.object({ turn: Turn, reviewThreadId: text }),
    answersFirst: true,
    async run({ threadId: given, target, delivery }, { hub, client, notifier }) {
      const config = hub.loaded.get(given)?.info.config;
      const apart = delivery === "detached" && config && (await hub.open(client, "thread/start", { config }));
      const threadId = apart ? apart.info.id : given;
      const { turnId } = await hub.agent.request("review/start", { threadId, target });
      notifier.markReview(threadId, turnId, subjectOf(target));
      return { turn: startedTurn(turnId), reviewThreadId: threadId };
    },
  }),
};
