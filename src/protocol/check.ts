// Checks what arrives from another process against its schema.
import * as v from "valibot";

/** The output, or else what is wrong, in words that name the field. */
export function check<Schema extends v.GenericSchema>(
  schema: Schema,
  value: unknown,
): { output: v.InferOutput<Schema>; problem?: undefined } | { problem: string } {
  const { success, output, issues } = v.safeParse(schema, value, { abortEarly: true });
  return success ? { output } : { problem: `${v.getDotPath(issues[0]) ?? "params"}: ${issues[0].message}` };
}
