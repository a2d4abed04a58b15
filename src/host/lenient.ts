// For data that other programs write, where one odd field must not cost the rest.
import * as v from "valibot";

/** A field that counts as absent when it has the wrong shape. */
export function maybe<Schema extends v.GenericSchema>(
  schema: Schema,
): v.SchemaWithFallback<v.OptionalSchema<Schema, undefined>, undefined> {
  return v.fallback(v.optional(schema), undefined);
}
