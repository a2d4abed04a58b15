// What passes between codEx and the child that runs scripts: one JSON message a line, on the child's stdin and stdout.
import { readLines } from "../../host/lines.ts";

export interface ScriptTool {
  name: string;
  description: string;
}

export interface Start {
  type: "start";
  source: string;
  tools: ScriptTool[];
  /** The stored values, as JSON, that this child has not seen yet. */
  stored: [key: string, json: string][];
}

export type Reply = { type: "reply"; id: number } & ({ json: string } | { error: string });

export type ToChild = Start | Reply;

export type Printed = { type: "text"; text: string } | { type: "image"; base64: string; detail?: "original" };

export type FromChild =
  | Printed
  | { type: "notify"; text: string }
  | { type: "call"; id: number; name: string; input?: unknown }
  | { type: "store"; key: string; json: string }
  | { type: "yield" }
  /** `busy` and `idle` enclose each stretch of computing, so that the parent can time it. */
  | { type: "busy" | "idle" }
  | { type: "done"; error?: string; reusable: boolean };

export function encodeMessage(message: ToChild | FromChild): string {
  return `${JSON.stringify(message)}\n`;
}

export async function* readMessages<Message>(stream: ReadableStream<Uint8Array>): AsyncGenerator<Message> {
  for await (const line of readLines(stream)) yield JSON.parse(line);
}
