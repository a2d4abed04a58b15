// What a method is. Its schemas check what comes in, type what goes out, and describe both to clients.
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import type { Client } from "./client.ts";
import type { Hub } from "./hub.ts";
import type { Notifier } from "./notifications.ts";

export interface Call {
  hub: Hub;
  client: Client;
  notifier: Notifier;
}

export interface Method<P extends v.GenericSchema = v.GenericSchema, R extends v.GenericSchema = v.GenericSchema> {
  params: P;
  result: R;
  /** Only for clients that have asked for `experimentalApi`. */
  experimental?: boolean;
  /** What it sets off is told after its answer. */
  answersFirst?: boolean;
  run(params: v.InferOutput<P>, call: Call): Promise<v.InferOutput<R>>;
}

export type Methods = Record<string, Method>;

/** Gives `run` the types of its schemas, then forgets them so that all methods fit in one table. */
export function method<P extends v.GenericSchema, R extends v.GenericSchema>(definition: Method<P, R>): Method {
  return definition;
}

export function parseParams(name: string, schema: v.GenericSchema, params: unknown): unknown {
  const parsed = v.safeParse(schema, params);
  if (parsed.success) return parsed.output;
  const [issue] = parsed.issues;
  throw new UserError(`Invalid request: ${name}: ${v.getDotPath(issue) ?? "params"}: ${issue.message}`);
}
