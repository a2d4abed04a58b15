// MCP servers: their state, signing in to them, and a client's own calls.
import * as v from "valibot";
import { messageOf } from "../../host/errors.ts";
import { positive, text, texts } from "../../protocol/fields.ts";
import type { ClientHub } from "../hub.ts";
import { type Methods, method } from "../method.ts";
import { maybeText, Nothing, pageOf } from "../shapes.ts";
import { configOf, withThread } from "./lookup.ts";

const CONNECTION = { disabled: "disabled", starting: "starting", ready: "connected", failed: "failed" };

function reloadServers({ agent, loaded }: ClientHub): Promise<unknown> {
  return Promise.all(loaded.keys().map((threadId) => agent.request("config/mcpServer/reload", { threadId })));
}

/** The threads reconnect first, so that a client that hears of the sign-in finds the server's tools. */
async function announceSignIn(hub: ClientHub, signIn: { name: string; threadId: string | null; loginId: string }) {
  const error = await hub.agent.request("mcpServer/login/wait", signIn).catch(messageOf);
  // Settings that have gone bad meanwhile are reported by the next request.
  if (error === null) await reloadServers(hub).catch(() => {});
  hub.notify("mcpServer/oauthLogin/completed", { ...signIn, success: error === null, error });
}

export const MCP_METHODS: Methods = {
  "mcpServerStatus/list": method({
    params: v.object({ threadId: maybeText }),
    result: pageOf(v.looseObject({ name: text, runtimeStatus: text, tools: v.record(text, v.unknown()) })),
    async run({ threadId }, { hub }) {
      const list = (threadId: string) => hub.agent.request("mcpServerStatus/list", { threadId });
      const started = (threadId: string) =>
        hub.agent.request("config/mcpServer/reload", { threadId }).then(() => list(threadId));
      const servers = await (threadId ? list(threadId) : withThread(hub, {}, started));
      const data = servers.map(({ name, status, error, tools }) => ({
        name,
        runtimeStatus: CONNECTION[status],
        toolsError: error,
        tools: Object.fromEntries(tools.map((tool) => [tool.name, { ...tool, inputSchema: {} }])),
        resources: [],
        resourceTemplates: [],
        authStatus: "unknown",
      }));
      return { data, nextCursor: null };
    },
  }),
  "config/mcpServer/reload": method({
    params: Nothing,
    result: Nothing,
    async run(_, { hub }) {
      await reloadServers(hub);
      return {};
    },
  }),

  "mcpServer/oauth/login": method({
    params: v.object({
      name: text,
      threadId: maybeText,
      scopes: v.nullish(texts),
      timeoutSecs: v.nullish(v.pipe(positive, v.maxValue(86_400))),
    }),
    result: v.object({ authorizationUrl: text, loginId: text }),
    answersFirst: true,
    async run({ name, threadId = null, scopes, timeoutSecs }, { hub }) {
      const options = { scopes: scopes ?? undefined, timeoutSecs: timeoutSecs ?? undefined };
      const config = await configOf(hub, threadId);
      const started = await hub.agent.request("mcpServer/login/start", { config, name, ...options });
      void announceSignIn(hub, { name, threadId, loginId: started.loginId });
      return started;
    },
  }),
};
