// MCP servers: their state, signing in to them, and a client's own calls.

import * as v from "valibot";
import { messageOf } from "../../host/errors.ts";
import { positive, text, texts } from "../../protocol/fields.ts";
import type { McpServerDetails } from "../../protocol/mcp.ts";
import { REQUESTS } from "../../protocol/requests.ts";
import type { ClientHub } from "../hub.ts";
import { announceMcpStartup } from "../mcp-startup.ts";
import { type Methods, method } from "../method.ts";
import { maybeText, Nothing, Paging, pageOf, sliceOf } from "../shapes.ts";
import { configOf, withThread } from "./lookup.ts";

const CONNECTION = { disabled: "disabled", starting: "starting", ready: "connected", failed: "failed" };
const AUTH = { unsupported: "unsupported", not_logged_in: "notLoggedIn", bearer_token: "bearerToken", o_auth: "oAuth" };

function serverFrom({ status, error, tools, authStatus, ...rest }: McpServerDetails) {
  return {
    ...rest,
    runtimeStatus:
      status === "failed" && authStatus === "not_logged_in" ? "authenticationRequired" : CONNECTION[status],
    toolsError: error,
    tools: Object.fromEntries(tools.map((tool) => [tool.name, tool])),
    authStatus: AUTH[authStatus],
  };
}

function inThread<T>(
  hub: ClientHub,
  threadId: string | null | undefined,
  use: (threadId: string) => Promise<T>,
): Promise<T> {
  return threadId ? use(threadId) : withThread(hub, {}, use);
}

function reloadServers(hub: ClientHub): Promise<unknown> {
  const reload = async (threadId: string) => {
    await hub.agent.request("config/mcpServer/reload", { threadId });
    announceMcpStartup(hub, threadId);
  };
  return Promise.all(hub.loaded.keys().map(reload));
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
    params: v.object({
      ...Paging,
      threadId: maybeText,
      serverName: maybeText,
      detail: v.nullish(v.picklist(["full", "toolsAndAuthOnly"]), "full"),
    }),
    result: pageOf(v.looseObject({ name: text, runtimeStatus: text, tools: v.record(text, v.unknown()) })),
    async run({ threadId, serverName, detail, ...paging }, { hub }) {
      const servers = await inThread(hub, threadId, (threadId) =>
        hub.agent.request("mcpServer/details", { threadId, withResources: detail === "full" }),
      );
      return sliceOf(servers.filter(({ name }) => name === (serverName ?? name)).map(serverFrom), paging);
    },
  }),
  "mcpServer/tool/call": method({
    params: REQUESTS["mcpServer/tool/call"].params,
    result: v.looseObject({ content: v.unknown() }),
    run: async (params, { hub }) => ({ content: [], ...(await hub.agent.request("mcpServer/tool/call", params)) }),
  }),
  "mcpServer/resource/read": method({
    params: v.object({ threadId: maybeText, server: text, uri: text, originCallId: v.nullish(text, null) }),
    result: v.looseObject({ contents: v.unknown() }),
    async run({ threadId, server, uri, originCallId }, { hub }) {
      const { contents = [] } = await inThread(hub, threadId, (threadId) =>
        hub.agent.request("mcpServer/resource/read", { threadId, server, uri }),
      );
      return { contents, originCallId };
    },
  }),
  "config/mcpServer/reload": method({
    params: Nothing,
    result: Nothing,
    run: async (_, { hub }) => void (await reloadServers(hub)),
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
