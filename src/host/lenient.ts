// For data that other programs write, where one odd field must not cost the rest.
import * as v from "valibot";

/** A field that counts as absent when it has the wrong shape. */
export function maybe<Schema extends v.GenericSchema>(
  schema: Schema,
): v.SchemaWithFallback<v.OptionalSchema<Schema, undefined>, undefined> {
  return v.fallback(v.optional(schema), undefined);
}

/** The value of JSON text, or undefined if there is no text or it does not fit the schema. */
export function parseJsonAs<Schema extends v.GenericSchema>(
  schema: Schema,
  text: string | undefined,
): v.InferOutput<Schema> | undefined {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), text);
  return parsed.success ? parsed.output : undefined;
}
