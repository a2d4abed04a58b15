// A tool as the model is told of it. Each wire derives its own spelling from this.

export interface JsonSchema {
  type?: string | string[];
  description?: string;
  /** The provider seals what the model writes here, and only another model can read it. */
  encrypted?: boolean;
  enum?: unknown[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  additionalProperties?: boolean | JsonSchema;
}

export interface ToolSpec {
  name: string;
  namespace?: string;
  /** What an MCP server says of all its tools. */
  namespaceInstructions?: string;
  description: string;
  /** JSON arguments, or free text that a Lark grammar constrains. */
  input: { kind: "json"; schema: JsonSchema } | { kind: "text"; grammar: string };
}
