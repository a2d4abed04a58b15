// A server's description of a tool, reduced to what every provider accepts. One bad schema would fail every request.

import * as v from "valibot";
import { maybe } from "../../host/lenient.ts";
import type { JsonSchema } from "../../protocol/tool.ts";

const AnySchema: v.GenericSchema<unknown, JsonSchema> = v.fallback(
  v.pipe(
    v.looseObject({
      type: maybe(v.union([v.string(), v.array(v.string())])),
      description: maybe(v.string()),
      enum: maybe(v.array(v.unknown())),
      properties: maybe(v.lazy(() => v.record(v.string(), AnySchema))),
      required: maybe(v.array(v.string())),
      items: maybe(v.lazy(() => AnySchema)),
      anyOf: maybe(v.lazy(() => v.array(AnySchema))),
      additionalProperties: maybe(v.lazy(() => v.union([v.boolean(), AnySchema]))),
    }),
    v.transform(({ $schema: _, ...schema }) =>
      schema.type === "array" ? { ...schema, items: schema.items ?? {} } : schema,
    ),
  ),
  {},
);

const hint = maybe(v.boolean());

export const ListedToolSchema = v.object({
  name: v.pipe(v.string(), v.nonEmpty()),
  description: v.fallback(v.string(), ""),
  inputSchema: v.pipe(
    v.optional(AnySchema, {}),
    v.transform((schema): JsonSchema => ({ ...schema, type: "object", properties: schema.properties ?? {} })),
  ),
  annotations: maybe(v.object({ readOnlyHint: hint, destructiveHint: hint, openWorldHint: hint })),
});

export type ListedTool = v.InferOutput<typeof ListedToolSchema>;

export const PageSchema = v.object({ tools: v.array(v.unknown()), nextCursor: maybe(v.string()) });
