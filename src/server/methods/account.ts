// Signing in and out, and the models on offer. No stored credential is ever sent to a client.
import * as v from "valibot";
import { messageOf } from "../../host/errors.ts";
import type { Hub } from "../hub.ts";
import { type Methods, method } from "../method.ts";
import { limitsFrom, maybeText, Nothing, pageOf, text } from "../shapes.ts";

const Window = v.nullable(
  v.object({ usedPercent: v.number(), windowDurationMins: v.nullable(v.number()), resetsAt: v.nullable(v.number()) }),
);

async function readAccount({ agent, config }: Hub) {
  const { account, needsSignIn } = await agent.request("account/read", { config });
  const planType = account?.type === "chatgpt" ? (account.planType ?? "unknown") : undefined;
  return {
    account: account && { ...account, planType },
    authMode: account?.type.toLowerCase() ?? null,
    requiresOpenaiAuth: needsSignIn || account !== null,
  };
}

async function announceAccount(hub: Hub): Promise<void> {
  const { account, authMode } = await readAccount(hub);
  hub.notify("account/updated", { authMode, planType: account?.planType ?? null });
}

const waiting = new Set<string>();

async function seeSignInThrough(hub: Hub, loginId: string | null): Promise<void> {
  let error: string | null = null;
  if (loginId) {
    waiting.add(loginId);
    error = await hub.agent.request("account/login/wait", { loginId }).catch(messageOf);
    waiting.delete(loginId);
  }
  hub.notify("account/login/completed", { loginId, success: error === null, error });
  // Settings that have gone bad meanwhile are reported by the next request.
  if (error === null) await announceAccount(hub).catch(() => {});
}

export const ACCOUNT_METHODS: Methods = {
  "account/read": method({
    params: Nothing,
    result: v.object({
      account: v.nullable(v.object({ type: text, email: maybeText, planType: maybeText })),
      requiresOpenaiAuth: v.boolean(),
    }),
    run: (_, { hub }) => readAccount(hub),
  }),
  getAuthStatus: method({
    params: Nothing,
    result: v.object({ authMethod: maybeText, authToken: v.null(), requiresOpenaiAuth: v.boolean() }),
    async run(_, { hub }) {
      const { authMode, requiresOpenaiAuth } = await readAccount(hub);
      return { authMethod: authMode, authToken: null, requiresOpenaiAuth };
    },
  }),

  "account/login/start": method({
    params: v.variant("type", [
      v.object({ type: v.literal("apiKey"), apiKey: text }),
      v.object({ type: v.picklist(["chatgpt", "chatgptDeviceCode"]) }),
    ]),
    result: v.object({
      type: text,
      loginId: maybeText,
      authUrl: maybeText,
      verificationUrl: maybeText,
      userCode: maybeText,
    }),
    answersFirst: true,
    async run(way, { hub }) {
      const started = await hub.agent.request("account/login/start", { ...way, config: hub.config });
      void seeSignInThrough(hub, "loginId" in started ? started.loginId : null);
      return started;
    },
  }),
  "account/login/cancel": method({
    params: v.object({ loginId: text }),
    result: v.object({ status: text }),
    async run(params, { hub }) {
      const status = waiting.has(params.loginId) ? "canceled" : "notFound";
      await hub.agent.request("account/login/cancel", params);
      return { status };
    },
  }),
  "account/logout": method({
    params: Nothing,
    result: Nothing,
    answersFirst: true,
    async run(_, { hub }) {
      await hub.agent.request("account/logout", { config: hub.config });
      await announceAccount(hub);
      return {};
    },
  }),
  "account/rateLimits/read": method({
    params: Nothing,
    result: v.object({ rateLimits: v.object({ primary: Window, secondary: Window, credits: v.unknown() }) }),
    run: async (_, { hub: { agent, config } }) => ({
      rateLimits: limitsFrom(await agent.request("account/rateLimits/read", { config })),
    }),
  }),

  "model/list": method({
    params: v.object({ includeHidden: v.nullish(v.boolean()) }),
    result: pageOf(
      v.looseObject({ id: text, model: text, displayName: text, hidden: v.boolean(), isDefault: v.boolean() }),
    ),
    async run({ includeHidden }, { hub: { agent, config } }) {
      const offers = await agent.request("model/list", { config });
      const first = offers.find(({ hidden }) => !hidden);
      const data = offers
        .filter(({ hidden }) => includeHidden || !hidden)
        .map(({ efforts, defaultEffort, hasFastTier, ...offer }) => ({
          ...offer,
          id: offer.model,
          description: "",
          isDefault: offer.model === first?.model,
          supportedReasoningEfforts: efforts.map((reasoningEffort) => ({ reasoningEffort, description: "" })),
          defaultReasoningEffort: defaultEffort ?? "medium",
          serviceTiers: hasFastTier ? [{ id: "priority", name: "Fast", description: "" }] : [],
        }));
      return { data, nextCursor: null };
    },
  }),
};
