// The protocol as JSON Schema and as TypeScript. Both come from the tables that the server runs on.
import { type JsonSchema, toJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { AgentEvent } from "../protocol/events.ts";
import { QUESTIONS } from "../protocol/questions.ts";
import { REQUESTS } from "../protocol/requests.ts";
import { RequestId } from "./client.ts";
import { METHODS } from "./methods/index.ts";
import { NOTIFICATIONS } from "./notifications.ts";
import { SERVER_REQUESTS } from "./question-requests.ts";
import { Input, Item, Thread, Turn } from "./shapes.ts";

const SHARED = { Thread, Turn, ThreadItem: Item, UserInput: Input };

const pascal = (method: string): string => method.replace(/(?:^|\/)(.)/g, (_, first: string) => first.toUpperCase());

/** Every type, by name. `thread/start` has `ThreadStartParams` and `ThreadStartResponse`. */
function namedSchemas(experimental: boolean): Record<string, v.GenericSchema> {
  const named: Record<string, v.GenericSchema> = { ...SHARED };
  const requests = (table: typeof SERVER_REQUESTS) =>
    Object.entries(table).map(([method, { params, result }]) => {
      // The schema is copied, so that one which several methods share has a name for each.
      const own = { ...params };
      Object.assign(named, { [`${pascal(method)}Params`]: own, [`${pascal(method)}Response`]: { ...result } });
      return v.object({ id: RequestId, method: v.literal(method), params: own });
    });
  const offered = Object.entries(METHODS).filter(([, method]) => experimental || !method.experimental);
  named.ClientRequest = v.union(requests(Object.fromEntries(offered)));
  const ownQuestions = Object.entries(experimental ? QUESTIONS : {}).map(([name, entry]) => [`agent/${name}`, entry]);
  named.ServerRequest = v.union(requests({ ...SERVER_REQUESTS, ...Object.fromEntries(ownQuestions) }));
  named.ClientNotification = v.object({ method: v.literal("initialized") });
  const notifications = Object.entries(NOTIFICATIONS).map(([method, entries]) => {
    const params = v.object(entries);
    named[`${pascal(method)}Notification`] = params;
    return v.object({ method: v.literal(method), params });
  });
  if (!experimental) return { ...named, ServerNotification: v.union(notifications) };
  // What `agent/request` answers depends on the request that it carries.
  for (const [name, { result }] of Object.entries(REQUESTS)) named[`Agent${pascal(name)}Result`] = { ...result };
  const ownEvent = v.object({ method: v.literal("agent/event"), params: AgentEvent });
  return { ...named, AgentEvent, ServerNotification: v.union([...notifications, ownEvent]) };
}

function definitions(experimental: boolean): Record<string, JsonSchema> {
  const options = { definitions: namedSchemas(experimental), typeMode: "input", errorMode: "ignore" } as const;
  return toJsonSchema(v.unknown(), options).$defs as Record<string, JsonSchema>;
}

/** File contents by name: one bundle, and a schema of its own for each kind of message. */
export function jsonSchemaFiles(experimental: boolean): Record<string, string> {
  const $defs = definitions(experimental);
  const file = (root: object) =>
    `${JSON.stringify({ $schema: "http://json-schema.org/draft-07/schema#", ...root, $defs }, null, 2)}\n`;
  const kinds = ["ClientRequest", "ClientNotification", "ServerRequest", "ServerNotification"];
  return {
    "codex_app_server_protocol.schemas.json": file({}),
    ...Object.fromEntries(kinds.map((kind) => [`${kind}.json`, file({ ...$defs[kind] })])),
  };
}

function typeOf(schema: JsonSchema | boolean | undefined): string {
  if (typeof schema !== "object") return "unknown";
  if (schema.$ref) return schema.$ref.replace(/.*\//, "");
  const literals = "const" in schema ? [schema.const] : schema.enum;
  if (literals) return literals.map((literal) => JSON.stringify(literal)).join(" | ");
  const choices = schema.anyOf ?? schema.oneOf;
  if (schema.allOf) return schema.allOf.map((part) => `(${typeOf(part)})`).join(" & ");
  if (choices) return choices.map(typeOf).join(" | ");
  if (schema.type === "array") return `Array<${typeOf([schema.items].flat()[0])}>`;
  if (schema.type !== "object") return schema.type === "integer" ? "number" : String(schema.type ?? "unknown");
  const fields = Object.entries(schema.properties ?? {}).map(
    ([name, field]) => `${name}${schema.required?.includes(name) ? "" : "?"}: ${typeOf(field)}`,
  );
  return fields.length > 0 ? `{ ${fields.join("; ")} }` : `Record<string, ${typeOf(schema.additionalProperties)}>`;
}

export function typeScriptFiles(experimental: boolean): Record<string, string> {
  const types = Object.entries(definitions(experimental)).map(([name, it]) => `export type ${name} = ${typeOf(it)};\n`);
  return { "index.ts": `// Made by \`codex app-server generate-ts\`.\n\n${types.join("\n")}` };
}
