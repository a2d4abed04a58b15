// A codec holds both directions between a value and its stored form, so that neither changes without the other.
import * as v from "valibot";

export interface Codec<Value> {
  /** Returns undefined if the stored form is damaged. */
  load(stored: unknown): Value | undefined;
  store(value: Value): object;
}

/** `store` may add fields beyond the schema, which only Codex reads. */
export function codec<Schema extends v.GenericSchema, Value>(
  schema: Schema,
  load: (stored: v.InferOutput<Schema>) => Value | undefined,
  store: (value: Value) => v.InferInput<Schema> & Record<string, unknown>,
): Codec<Value> {
  return {
    load(stored) {
      const parsed = v.safeParse(schema, stored);
      return parsed.success ? load(parsed.output) : undefined;
    },
    store,
  };
}

/** The codec of an object that is stored as it is. `forCodex` holds constant fields that Codex requires. */
export function verbatim<Entries extends v.ObjectEntries>(
  entries: Entries,
  forCodex?: object,
): Codec<v.InferOutput<v.ObjectSchema<Entries, undefined>>> {
  const schema: v.GenericSchema<unknown, v.InferOutput<v.ObjectSchema<Entries, undefined>>> = v.object(entries);
  return codec(
    schema,
    (stored) => stored,
    (value) => ({ ...value, ...forCodex }),
  );
}
