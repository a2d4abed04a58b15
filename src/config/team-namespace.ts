// `features.multi_agent_v2.tool_namespace`, which the table of features reduces to on or off.
import * as v from "valibot";
import type { Layer } from "./layer.ts";
import { table } from "./table.ts";
import { parseLayers } from "./validate.ts";

const namespace = v.pipe(v.string(), v.regex(/^[\w-]{1,64}$/, "up to 64 letters, digits, _ and -"));
const Options = v.union([v.boolean(), table({ tool_namespace: v.optional(namespace) })]);
const Schema = v.object({ features: v.optional(table({ multi_agent_v2: v.optional(Options) }), {}) });

export function teamNamespace(layers: Layer[]): string {
  const options = parseLayers(Schema, layers).features.multi_agent_v2;
  return (typeof options === "object" && options.tool_namespace) || "collaboration";
}
