// The pieces that the protocol's schemas are made of.
import * as v from "valibot";
import type { Json, JsonObject } from "./history.ts";

export const text = v.string();
export const texts = v.array(text);
export const flag = v.boolean();
export const number = v.number();
export const integer = v.pipe(number, v.integer());
export const positive = v.pipe(integer, v.minValue(1));

/** These two describe what has come out of JSON, so they need not look inside it. */
export const json = v.unknown() as v.GenericSchema<Json>;
export const jsonObject = v.pipe(
  v.unknown(),
  v.check((value) => typeof value === "object" && value !== null && !Array.isArray(value), "Expected an object"),
) as v.GenericSchema<JsonObject>;

/** One member of a union that its `type` tells apart. */
export function kind<const Type extends string, const Entries extends v.ObjectEntries>(type: Type, entries: Entries) {
  return v.object({ type: v.literal(type), ...entries });
}

export const OfThread = { threadId: text };
export const OfTurn = { ...OfThread, turnId: text };
