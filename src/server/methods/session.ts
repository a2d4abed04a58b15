// The handshake, and the way by which a codEx client reaches the `Agent` as it is.
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { VERSION } from "../../host/identity.ts";
import type { Requests } from "../../protocol/agent.ts";
import { type Call, type Methods, method } from "../method.ts";

type AgentRequest = { [M in keyof Requests]: { method: M; params: Requests[M]["params"] } }[keyof Requests];

/** What loads or unloads a thread goes through the hub, since other clients may share it. */
async function passThrough(request: AgentRequest, { hub, client }: Call): Promise<unknown> {
  switch (request.method) {
    case "thread/start":
    case "thread/fork":
      return (await hub.open(client, request.method, request.params)).info;
    case "thread/resume": {
      using _ = client.answerFirst();
      return (await hub.resume(client, request.params)).info;
    }
    case "thread/settings/update":
      return hub.update(request.params.threadId, request.params.config, request.params.mode, client);
    case "thread/unsubscribe":
      return hub.leave(client, request.params.threadId);
    case "thread/archive":
    case "thread/delete":
      return hub.shelve(request.method, request.params.threadId);
    default:
      return hub.agent.request(request.method, request.params);
  }
}

/** The server's own flags hold, unless the client's say otherwise. */
function overServerFlags(request: AgentRequest, { hub: { config: own } }: Call): AgentRequest {
  if (!("config" in request.params) || !request.params.config) return request;
  const { config } = request.params;
  const overrides = [...(own.overrides ?? []), ...(config.overrides ?? [])];
  request.params.config = { ...own, ...config, overrides, flags: { ...own.flags, ...config.flags } };
  return request;
}

export const SESSION_METHODS: Methods = {
  initialize: method({
    params: v.object({
      clientInfo: v.object({
        name: v.pipe(v.string(), v.regex(/^[ -~]+$/, "It goes into a header, so it must be printable ASCII")),
        version: v.string(),
      }),
      capabilities: v.nullish(
        v.object({
          experimentalApi: v.nullish(v.boolean()),
          optOutNotificationMethods: v.nullish(v.array(v.string())),
          agentApi: v.nullish(v.boolean()),
        }),
      ),
    }),
    result: v.object({
      userAgent: v.string(),
      codexHome: v.string(),
      platformFamily: v.string(),
      platformOs: v.string(),
    }),
    async run({ clientInfo, capabilities }, { hub, client }) {
      if (client.capabilities) throw new UserError("Already initialized");
      client.capabilities = capabilities ?? {};
      // One name stands for the whole server, so only a client that has it to itself can set that.
      if (hub.clients.size === 1 && hub.loaded.size === 0) hub.frontEnd.originator = clientInfo.name;
      if (capabilities?.agentApi) hub.frontEnd.wantsTitles = true;
      const isWindows = hub.host.platform === "win32";
      return {
        userAgent: `${hub.frontEnd.originator}/${VERSION} (codEx)`,
        codexHome: hub.host.codexHome,
        platformFamily: isWindows ? "windows" : "unix",
        platformOs: isWindows ? "windows" : hub.host.platform,
      };
    },
  }),

  "agent/request": method({
    params: v.object({ method: v.string(), params: v.looseObject({}) }),
    result: v.unknown(),
    experimental: true,
    run: async (request, call) => (await passThrough(overServerFlags(request as AgentRequest, call), call)) ?? null,
  }),

  "thread/loaded/list": method({
    params: v.object({}),
    result: v.object({ data: v.array(v.string()), nextCursor: v.null() }),
    run: async (_, { hub }) => ({ data: [...hub.loaded.keys()], nextCursor: null }),
  }),
};
