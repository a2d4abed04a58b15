// What a method is. Its schemas check what comes in, type what goes out, and describe both to clients.
import * as v from "valibot";
import { type Params, REQUESTS, type RequestName } from "../protocol/requests.ts";
import type { Client, RequestId } from "./client.ts";
import type { ClientHub } from "./hub.ts";
import type { Notifier } from "./notifications.ts";

export interface Call {
  hub: ClientHub;
  client: Client;
  requestId: RequestId;
  notifier: Notifier;
}

export interface Method<P extends v.GenericSchema = v.GenericSchema, R extends v.GenericSchema = v.GenericSchema> {
  params: P;
  result: R;
  /** The method is only for clients that have asked for `experimentalApi`. */
  experimental?: boolean;
  /** The notifications that the method causes are sent after its answer. */
  answersFirst?: boolean;
  run(params: v.InferOutput<P>, call: Call): Answer<R>;
}

/** A method that has nothing to say returns nothing, and is answered with `{}`, as in Codex. */
export type Answer<R extends v.GenericSchema> =
  Promise<v.InferOutput<R>> | (object extends v.InferOutput<R> ? Promise<void> : never);

export type Methods = Record<string, Method>;

/** Gives `run` the types of its schemas, then forgets them so that all methods fit in one table. */
export function method<P extends v.GenericSchema, R extends v.GenericSchema>(definition: Method<P, R>): Method {
  return definition as unknown as Method;
}

/** A method that is a request of the agent's, with the same params. */
export function forwarded(name: RequestName, hasResult: boolean = REQUESTS[name].result.type !== "null"): Method {
  const { params, result } = REQUESTS[name];
  return {
    params,
    result: hasResult ? result : v.object({}),
    answersFirst: true,
    async run(given, { hub, client }) {
      const answer = await hub.agent.request(name, given as Params<RequestName>, client.caller);
      return hasResult ? answer : undefined;
    },
  };
}
