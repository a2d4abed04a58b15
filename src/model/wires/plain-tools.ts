// Tools as flat functions, with names and schemas that every provider accepts. One bad tool would fail every request.
import { isTable } from "../../config/table.ts";
import type { ToolSpec } from "../../protocol/tool.ts";

type Named = Pick<ToolSpec, "name" | "namespace">;
type Schema = Record<string, unknown>;

const ACCEPTED_NAME = /^[\w-]{1,64}$/;
const KEPT_AT_EACH_END = 27;
const COMBINATORS = ["anyOf", "oneOf", "allOf"];
const REFUSED_AT_ROOT = [...COMBINATORS, "not", "enum"];
/** The keywords whose value is a schema or a list of schemas, and those whose value is a table of schemas. */
const HOLD_SCHEMAS = [
  ...COMBINATORS,
  "items",
  "prefixItems",
  "additionalProperties",
  "contains",
  "not",
  "if",
  "then",
  "else",
];
const HOLD_TABLES = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];

export function flatName({ name, namespace }: Named): string {
  return namespace && namespace !== "functions" ? `${namespace}__${name}` : name;
}

/** A name that is too long keeps its start, which names the server, and its end, which names the tool. */
export function functionName(tool: Named): string {
  const name = flatName(tool);
  if (ACCEPTED_NAME.test(name)) return name;
  const plain = name.replace(/[^\w-]/g, "_");
  const hash = Bun.SHA1.hash(name, "hex").slice(0, 8);
  return `${plain.slice(0, KEPT_AT_EACH_END)}_${hash}_${plain.slice(KEPT_AT_EACH_END).slice(-KEPT_AT_EACH_END)}`;
}

function withArrayItems(given: Schema): Schema {
  const repair = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(repair) : isTable(value) ? withArrayItems(value) : value;
  const schema = { ...given };
  for (const [keyword, value] of Object.entries(given)) {
    if (HOLD_SCHEMAS.includes(keyword)) schema[keyword] = repair(value);
    if (HOLD_TABLES.includes(keyword) && isTable(value)) {
      schema[keyword] = Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, repair(inner)]));
    }
  }
  if ([schema.type].flat().includes("array")) schema.items ??= {};
  return schema;
}

/** The properties of the root's branches become its own, and the model reads in its description how they combine. */
function withPlainRoot(schema: Schema): Schema {
  const { refused = [], kept = [] } = Object.groupBy(Object.entries(schema), ([keyword, value]) =>
    REFUSED_AT_ROOT.includes(keyword) && value !== undefined ? "refused" : "kept",
  );
  if (refused.length === 0) return schema;
  const propertiesOf = (part: unknown) =>
    isTable(part) && isTable(part.properties) ? Object.entries(part.properties) : [];
  const offered = COMBINATORS.flatMap((keyword) => [schema[keyword]].flat().flatMap(propertiesOf));
  const merged = [...Map.groupBy(offered, ([name]) => name)].map(([name, forms]) => [
    name,
    forms.length > 1 ? { anyOf: forms.map(([, form]) => form) } : forms[0]?.[1],
  ]);
  const rule = `The arguments must also fit this schema: ${JSON.stringify(Object.fromEntries(refused))}`;
  return {
    ...Object.fromEntries(kept),
    properties: Object.fromEntries([...merged, ...propertiesOf(schema)]),
    description: [schema.description, rule].filter(Boolean).join("\n"),
  };
}

/** A flat list has no place for a namespace's instructions, so they go with its first tool. */
export function plainTools(tools: ToolSpec[]): ToolSpec[] {
  return tools.map((tool, index) => {
    const { namespace, namespaceInstructions: instructions, description, input } = tool;
    const isFirst = namespace !== tools[index - 1]?.namespace;
    return {
      name: functionName(tool),
      description:
        isFirst && instructions ? `${description}\n\nOn all the ${namespace} tools: ${instructions}` : description,
      input:
        input.kind === "json" ? { kind: "json", schema: withPlainRoot(withArrayItems({ ...input.schema })) } : input,
    };
  });
}
