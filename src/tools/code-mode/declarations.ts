// Tells the model of the tools that a script can call, as TypeScript.
import type { JsonSchema } from "../../protocol/tool.ts";
import type { Tool } from "../tool.ts";

/** The tool's name after `tools.`. */
export function scriptName({ namespace, name }: Tool): string {
  return (namespace ? `${namespace}__${name}` : name).replace(/^\d|[^\w$]/g, "_");
}

function comment(text: string | undefined, indent: string): string {
  const lines = text?.trim() ? text.trim().split(/\r?\n/) : [];
  return lines.map((line) => `${`${indent}// ${line}`.trimEnd()}\n`).join("");
}

function objectType({ properties = {}, required = [], additionalProperties }: JsonSchema, indent: string): string {
  const inner = `${indent}  `;
  const fields = Object.entries(properties).map(([name, schema]) => {
    const key = /^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name);
    const optional = required.includes(name) ? "" : "?";
    return `${comment(schema.description, inner)}${inner}${key}${optional}: ${typeOf(schema, inner)};\n`;
  });
  if (fields.length) return `{\n${fields.join("")}${indent}}`;
  if (additionalProperties === false) return "{}";
  return `Record<string, ${typeof additionalProperties === "object" ? typeOf(additionalProperties, indent) : "unknown"}>`;
}

function typeOf(schema: JsonSchema, indent: string): string {
  const union = (types: string[]) => [...new Set(types)].join(" | ");
  if (schema.enum) return union(schema.enum.map((value) => JSON.stringify(value)));
  if (schema.anyOf) return union(schema.anyOf.map((option) => typeOf(option, indent)));
  if (Array.isArray(schema.type)) return union(schema.type.map((type) => typeOf({ ...schema, type }, indent)));
  if (schema.type === "object") return objectType(schema, indent);
  if (schema.type === "array") return `Array<${typeOf(schema.items ?? {}, indent)}>`;
  return schema.type === "integer" ? "number" : (schema.type ?? "unknown");
}

/** One member of `declare const tools`, with its description. */
export function declaration(tool: Tool): string {
  const parameter = tool.input.kind === "text" ? "input: string" : `args: ${typeOf(tool.input.schema, "")}`;
  return `${comment(tool.description, "")}${scriptName(tool)}(${parameter}): Promise<${tool.returns ?? "string"}>;`;
}
