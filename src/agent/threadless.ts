// The part of the agent that needs no thread. A command that asks for no more starts without loading the turn loop.
import type { Host } from "../host/host.ts";
import { ORIGINATOR } from "../host/identity.ts";
import type { Params, Result } from "../protocol/requests.ts";
import { type Handlers, threadlessHandlers } from "./handlers.ts";

type ThreadlessName = keyof ReturnType<typeof threadlessHandlers>;

export interface ThreadlessAgent {
  request<Name extends ThreadlessName>(name: Name, params: Params<Name>): Promise<Result<Name>>;
}

/** A sign-in that it starts is cancelled only by the end of the process. */
export function threadlessAgent(host: Host): ThreadlessAgent {
  const handlers: Pick<Handlers, ThreadlessName> = threadlessHandlers(host, () => {}, new AbortController().signal);
  return {
    request: async (name, params) =>
      ((await handlers[name](params, { originator: ORIGINATOR })) ?? null) as Result<typeof name>,
  };
}
