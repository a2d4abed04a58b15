// The handshake, and the way by which a codEx client reaches the `Agent` as it is.

import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { VERSION } from "../../host/identity.ts";
import { text } from "../../protocol/fields.ts";
import { type Params, REQUESTS, type RequestName } from "../../protocol/requests.ts";
import { Capabilities } from "../client.ts";
import { type Call, type Methods, method } from "../method.ts";

type AgentRequest = { [M in RequestName]: { method: M; params: Params<M> } }[RequestName];
const AgentRequest = v.variant(
  "method",
  Object.entries(REQUESTS).map(([name, { params }]) => v.object({ method: v.literal(name), params })),
  ({ received }) => `This version of codEx has no request ${received}.`,
) as v.GenericSchema<AgentRequest>;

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
    case "thread/unsubscribe":
      return hub.leave(client, request.params.threadId);
    case "thread/archive":
    case "thread/delete":
      return hub.archiveOrDelete(request.method, request.params.threadId);
    default:
      return hub.agent.request(request.method, request.params, client.caller);
  }
}

export const SESSION_METHODS: Methods = {
  initialize: method({
    params: v.object({
      clientInfo: v.object({
        name: v.pipe(v.string(), v.regex(/^[ -~]+$/, "It goes into a header, so it must be printable ASCII")),
        version: v.string(),
      }),
      capabilities: v.nullish(Capabilities),
    }),
    result: v.object({ userAgent: text, codexHome: text, platformFamily: text, platformOs: text }),
    async run({ clientInfo, capabilities }, { hub, client }) {
      if (client.capabilities) throw new UserError("Already initialized");
      client.capabilities = capabilities ?? {};
      client.caller = { originator: clientInfo.name, wantsTitles: capabilities?.agentApi ?? false };
      const isWindows = hub.host.platform === "win32";
      return {
        userAgent: `${clientInfo.name}/${VERSION} (codEx)`,
        codexHome: hub.host.codexHome,
        platformFamily: isWindows ? "windows" : "unix",
        platformOs: isWindows ? "windows" : hub.host.platform,
      };
    },
  }),

  "agent/request": method({
    params: AgentRequest,
    result: v.unknown(),
    experimental: true,
    run: async (request, call) => (await passThrough(request, call)) ?? null,
  }),

  "thread/loaded/list": method({
    params: v.object({}),
    result: v.object({ data: v.array(v.string()), nextCursor: v.null() }),
    run: async (_, { hub }) => ({ data: [...hub.loaded.keys()], nextCursor: null }),
  }),
};
