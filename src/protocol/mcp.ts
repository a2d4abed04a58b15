// What passes between the agent and a front end about MCP servers.
import * as v from "valibot";
import { flag, json, number, text, texts } from "./fields.ts";

export type McpServerStatus = v.InferOutput<typeof McpServerStatus>;
export const McpServerStatus = v.object({
  name: text,
  status: v.picklist(["disabled", "starting", "ready", "failed"]),
  /** Why the server has failed or is disabled. */
  error: v.nullable(text),
  tools: v.array(v.object({ name: text, description: text })),
});

/** The tools, the resources and what the server says of itself are in MCP's own shapes. */
export type McpServerDetails = v.InferOutput<typeof McpServerDetails>;
export const McpServerDetails = v.object({
  ...McpServerStatus.entries,
  tools: v.array(v.looseObject({ name: text })),
  resources: v.array(v.unknown()),
  resourceTemplates: v.array(v.unknown()),
  serverInfo: v.unknown(),
  serverCapabilities: v.unknown(),
  pluginId: v.nullable(text),
  authStatus: v.picklist(["unsupported", "not_logged_in", "bearer_token", "o_auth"]),
});

const FormOption = v.object({ const: text, title: v.optional(text) });

/** The part of JSON Schema that MCP allows for one field of a form. */
export type FormField = v.InferOutput<typeof FormField>;
const FormField = v.object({
  type: v.picklist(["string", "number", "integer", "boolean", "array"]),
  title: v.optional(text),
  description: v.optional(text),
  default: v.optional(json),
  enum: v.optional(texts),
  enumNames: v.optional(texts),
  oneOf: v.optional(v.array(FormOption)),
  items: v.optional(v.object({ enum: v.optional(texts), anyOf: v.optional(v.array(FormOption)) })),
  ...v.entriesFromList(["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"], v.optional(number)),
});

const FromServer = { serverName: text, message: text };

/** A server's question to the person: a form to fill in, or a page to visit. */
export type Elicitation = v.InferOutput<typeof Elicitation>;
export const Elicitation = v.variant("mode", [
  v.object({
    ...FromServer,
    mode: v.literal("form"),
    requestedSchema: v.object({ properties: v.record(text, FormField), required: v.optional(texts) }),
  }),
  v.object({ ...FromServer, mode: v.literal("url"), url: text }),
]);

export type ElicitationAnswer = v.InferOutput<typeof ElicitationAnswer>;
export const ElicitationAnswer = v.object({
  action: v.picklist(["accept", "decline", "cancel"]),
  content: v.optional(v.record(text, v.union([text, number, flag, texts]))),
});
