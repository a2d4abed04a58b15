// What the model sees: the items of the Responses API. Rollouts store them as they are.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json | undefined };
export type JsonObject = { [key: string]: Json | undefined };

export type ContentPart =
  { type: "input_text" | "output_text"; text: string } | { type: "input_image"; image_url: string; detail?: string };

export type ToolOutput = string | ContentPart[];

/** What a provider attached to an item and wants back unchanged. It is dropped when the thread moves to another. */
export interface ProviderData {
  /** These two come with Anthropic's thinking. */
  signature?: string;
  redacted_thinking?: string;
  /** Gemini's thought signature. */
  extra_content?: unknown;
  /** OpenRouter's record of the reasoning behind a reply. */
  reasoning_details?: unknown[];
}

export interface Message {
  type: "message";
  id?: string;
  role: "user" | "assistant" | "developer" | "system";
  content: ContentPart[];
  phase?: string;
  provider_data?: ProviderData;
}

export interface Reasoning {
  type: "reasoning";
  id?: string;
  summary: { type: string; text: string }[];
  content?: { type: string; text: string }[] | null;
  encrypted_content?: string | null;
  provider_data?: ProviderData;
}

export type ToolCall = { id?: string; call_id: string; name: string; namespace?: string } & (
  | {
      type: "function_call";
      arguments: string;
      /** The arguments that the provider has sealed. Where this is absent, they are those that the schema marks. */
      encrypted_function_args?: string[];
      provider_data?: ProviderData;
    }
  | { type: "custom_tool_call"; input: string }
);

export interface ToolCallOutput {
  type: "function_call_output" | "custom_tool_call_output";
  id?: string;
  call_id: string;
  name?: string;
  output: ToolOutput;
}

/** Items that only the provider can read. They are sent back as they came. */
interface OpaqueItem {
  type: "web_search_call" | "compaction" | "tool_search_call" | "tool_search_output" | "agent_message";
  id?: string;
}

export type HistoryItem = Message | Reasoning | ToolCall | ToolCallOutput | OpaqueItem;
