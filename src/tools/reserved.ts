// OpenAI's service pins the schemas of some tools, and refuses a request in which one differs. This gives a schema the
// form that Codex sends: its keywords in a fixed order, its properties sorted by name, and no empty `required`.
import type { JsonSchema } from "../protocol/tool.ts";

export function reservedSchema(schema: JsonSchema): JsonSchema {
  const { type, description, encrypted, enum: choices, items, properties, required, ...rest } = schema;
  const sorted = properties && Object.entries(properties).sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    type,
    description,
    encrypted,
    enum: choices,
    items: items && reservedSchema(items),
    properties: sorted && Object.fromEntries(sorted.map(([name, inner]) => [name, reservedSchema(inner)])),
    required: required?.length ? required : undefined,
    ...rest,
  };
}
