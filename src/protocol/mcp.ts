// What passes between the agent and a front end about MCP servers.
import type { Json, JsonObject } from "./history.ts";

export interface McpServerStatus {
  name: string;
  status: "disabled" | "starting" | "ready" | "failed";
  /** Why it has failed or is disabled. */
  error: string | null;
  tools: { name: string; description: string }[];
}

export interface FormOption {
  const: string;
  title?: string;
}

/** The part of JSON Schema that MCP allows for one field of a form. */
export interface FormField {
  type: "string" | "number" | "integer" | "boolean" | "array";
  title?: string;
  description?: string;
  default?: Json;
  enum?: string[];
  enumNames?: string[];
  oneOf?: FormOption[];
  items?: { enum?: string[]; anyOf?: FormOption[] };
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
}

/** A server's question to the person: a form to fill in, or a page to visit. */
export type Elicitation = { serverName: string; message: string } & (
  | { mode: "form"; requestedSchema: { properties: Record<string, FormField>; required?: string[] } }
  | { mode: "url"; url: string }
);

export interface ElicitationAnswer {
  action: "accept" | "decline" | "cancel";
  content?: Record<string, string | number | boolean | string[]>;
}

export type McpResult = { content: JsonObject[]; structuredContent?: Json };
