// What the server has to offer: features, permission profiles and apps.
import * as v from "valibot";
import { flag, text, texts } from "../../protocol/fields.ts";
import { REQUESTS } from "../../protocol/requests.ts";
import { type Methods, method } from "../method.ts";
import { maybeText, Paging, pageOf, sliceOf } from "../shapes.ts";
import { configOf } from "./lookup.ts";

const Enablement = v.object({ enablement: v.record(text, flag) });
const none = v.array(v.unknown());

export const FEATURE_METHODS: Methods = {
  "permissionProfile/list": method({
    params: v.object({ ...Paging, cwd: maybeText }),
    result: pageOf(REQUESTS["permissionProfile/list"].result.item),
    run: async ({ cwd, ...paging }, { hub }) =>
      sliceOf(await hub.agent.request("permissionProfile/list", { config: { cwd: cwd ?? undefined } }), paging),
  }),

  "experimentalFeature/list": method({
    params: v.object({ ...Paging, threadId: maybeText }),
    result: pageOf(v.looseObject({ name: text, stage: text, enabled: flag, defaultEnabled: flag })),
    async run({ threadId, ...paging }, { hub }) {
      const features = await hub.agent.request("feature/list", { config: await configOf(hub, threadId) });
      const all = Object.entries(await hub.agent.request("feature/defaults", {})).map(([name, defaultEnabled]) => ({
        ...{ name, stage: "stable", displayName: null, description: null, announcement: null },
        enabled: features[name] ?? defaultEnabled,
        defaultEnabled,
      }));
      return sliceOf(all, paging);
    },
  }),
  "experimentalFeature/enablement/set": method({
    params: Enablement,
    result: Enablement,
    async run(params, { hub }) {
      const known = await hub.agent.request("feature/defaults", {});
      const enablement = Object.fromEntries(
        Object.entries(params.enablement).filter(([name]) => Object.hasOwn(known, name)),
      );
      await hub.agent.request("config/defaults/update", { featureDefaults: enablement });
      return { enablement };
    },
  }),

  // Apps are ChatGPT's connectors. codEx has none, and answers as Codex does for someone who uses an API key.
  "app/list": method({
    params: v.object({}),
    result: pageOf(v.unknown()),
    run: async () => ({ data: [], nextCursor: null }),
  }),
  "app/installed": method({ params: v.object({}), result: v.object({ apps: none }), run: async () => ({ apps: [] }) }),
  "app/read": method({
    params: v.object({ appIds: texts }),
    result: v.object({ apps: none, missingAppIds: texts }),
    run: async ({ appIds }) => ({ apps: [], missingAppIds: appIds }),
  }),
};
