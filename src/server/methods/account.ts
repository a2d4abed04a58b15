// Signing in and out, and the models on offer. No stored credential is ever sent to a client.
import * as v from "valibot";
import { messageOf } from "../../host/errors.ts";
import { RateLimits, SignIn, StartedSignIn } from "../../protocol/account.ts";
import { text } from "../../protocol/fields.ts";
import type { ClientHub } from "../hub.ts";
import { type Methods, method } from "../method.ts";
import { limitsFrom, maybeText, Nothing, Paging, pageOf, sliceOf } from "../shapes.ts";

const NO_UPGRADE_DETAILS = { upgradeCopy: null, modelLink: null, migrationMarkdown: null, retirementAt: null };

async function readAccount({ agent }: ClientHub) {
  const { account, needsSignIn } = await agent.request("account/read", { config: {} });
  const planType = account?.type === "chatgpt" ? (account.planType ?? "unknown") : undefined;
  return {
    account: account && { ...account, planType },
    authMode: account?.type.toLowerCase() ?? null,
    requiresOpenaiAuth: needsSignIn || account !== null,
  };
}

async function announceAccount(hub: ClientHub): Promise<void> {
  const { account, authMode } = await readAccount(hub);
  hub.notify("account/updated", { authMode, planType: account?.planType ?? null });
}

async function announceSignIn(hub: ClientHub, loginId: string | null): Promise<void> {
  const error = loginId ? await hub.agent.request("account/login/wait", { loginId }).catch(messageOf) : null;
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
    params: SignIn,
    result: StartedSignIn,
    answersFirst: true,
    async run(way, { hub, client }) {
      const started = await hub.agent.request("account/login/start", { way, config: {} }, client.caller);
      void announceSignIn(hub, "loginId" in started ? started.loginId : null);
      return started;
    },
  }),
  "account/logout": method({
    params: Nothing,
    result: Nothing,
    answersFirst: true,
    async run(_, { hub, client }) {
      await hub.agent.request("account/logout", { config: {} }, client.caller);
      await announceAccount(hub);
    },
  }),
  "account/rateLimits/read": method({
    params: Nothing,
    result: v.object({ rateLimits: RateLimits }),
    run: async (_, { hub: { agent }, client }) => ({
      rateLimits: limitsFrom(await agent.request("account/rateLimits/read", { config: {} }, client.caller)),
    }),
  }),

  "model/list": method({
    params: v.object({ ...Paging, includeHidden: v.nullish(v.boolean()) }),
    result: pageOf(
      v.looseObject({ id: text, model: text, displayName: text, hidden: v.boolean(), isDefault: v.boolean() }),
    ),
    async run({ includeHidden, ...paging }, { hub: { agent }, client }) {
      const offers = await agent.request("model/list", { config: {} }, client.caller);
      const first = offers.find(({ hidden }) => !hidden);
      const data = offers
        .filter(({ hidden }) => includeHidden || !hidden)
        .map(({ efforts, defaultEffort, hasFastTier, ...offer }) => ({
          ...offer,
          id: offer.model,
          description: offer.description ?? "",
          isDefault: offer.model === first?.model,
          supportedReasoningEfforts: efforts.map((reasoningEffort) => ({ reasoningEffort, description: "" })),
          defaultReasoningEffort: defaultEffort ?? "medium",
          upgradeInfo: offer.upgrade === null ? null : { model: offer.upgrade, ...NO_UPGRADE_DETAILS },
          ...{ availabilityNux: null, modelSpecialty: null, defaultServiceTier: null, supportsPersonality: true },
          additionalSpeedTiers: hasFastTier ? ["fast"] : [],
          serviceTiers: hasFastTier ? [{ id: "priority", name: "Fast", description: "" }] : [],
        }));
      return sliceOf(data, paging);
    },
  }),
};
