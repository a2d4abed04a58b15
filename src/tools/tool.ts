// What a tool is: a description for the model, and a function. Any service that it needs is given when it is made.
import { toJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import type { TurnEvent } from "../protocol/events.ts";
import type { JsonSchema, ToolSpec } from "../protocol/tool.ts";
import type { Action, ToolResult } from "./outcome.ts";

export interface Wait {
  /** The promise must not reject. */
  until: Promise<unknown>;
  ms: number;
  /** The call has just started what it waits for. */
  isNewWork?: boolean;
}

/** `message` means that the person or another agent has something to tell the model. */
export type WaitEnd = "done" | "timeout" | "message";

/** How a text is made fit for the model. */
export interface Fitting {
  /** The budget that the model has asked for. It cannot raise the limit. */
  maxTokens?: number;
  /** The limit in tokens, if the tool has its own in place of the thread's. */
  limit?: number;
  /** The model gets what a terminal would end up showing of the text. */
  isTerminalOutput?: boolean;
  /** The text is only the start and the end of an output that was too large to hold. */
  lacksMiddle?: boolean;
}

/** What every call is given. */
export interface CallContext {
  /** The call's id in the transcript. */
  itemId: string;
  /** The provider's id for the call, if the model has made it directly. */
  callId?: string;
  /** The signal fires when the call must stop: on an interrupt, and at the latest when its turn ends. */
  signal: AbortSignal;
  /** A script makes this call, and takes its `value` as data. That is whole, or the call fails. */
  isFromScript: boolean;
  /** The arguments that the provider has sealed, if it has said which. */
  sealedArguments?: string[];
  /** Every wait goes through here, so that a message ends it. It also ends when `signal` fires. */
  wait(wait: Wait): Promise<WaitEnd>;
  /** Makes a text fit for the model: secrets are masked, and what is over the budget is saved and loses its middle. */
  forModel(text: string, fitting?: Fitting): string;
  /** Calls another tool by the same path as the model's own calls. It rejects with that tool's failure. */
  callTool(tool: Tool, input: unknown, signal: AbortSignal): Promise<ToolResult>;
  /** Gives the model more output for this call with its next request, even after the call has returned. */
  notify(text: string): void;
  /** The most that one output may hold, in tokens. */
  outputLimit: number;
  report(event: TurnEvent): void;
}

/** A call as hooks see it. */
export interface HookView {
  /** Matchers are tried on each of these, and the first is the `tool_name`. */
  names: string[];
  input: unknown;
  /** Turns a hook's `updatedInput` into the tool's own input. Without this, hooks cannot rewrite the call. */
  rewrite?(updated: unknown): unknown;
}

export interface Tool extends ToolSpec {
  /** The MCP server that the tool belongs to. */
  server?: string;
  /** A model that can search for tools is not told of a deferred tool up front. */
  deferred?: boolean;
  /** The TypeScript type of `ToolResult.value`, for Code Mode's declarations. */
  returns?: string;
  /** Numbers in the tool's input that a double cannot hold arrive as `JSON.rawJSON`, with every digit. */
  takesExactNumbers?: boolean;
  /** Among the calls of one reply, a call of this tool waits for those before it and holds back those after it. */
  runsAlone?: boolean;
  /** The model calls the tool directly, even in Code Mode. */
  isDirect?: boolean;
  /** The tool is never among the tools of a request, though a search or a script may reach it. */
  isUnlisted?: boolean;
  /** By default, hooks see the tool's name and its input as it is. They are not told of a call that has no view. */
  hookView?(input: unknown): HookView | undefined;
  /** `input` is the text or the parsed JSON, not yet validated. A `UserError` is an answer for the model. */
  run(input: unknown, context: CallContext): Promise<ToolResult | Action>;
}

interface Definition<Input> extends Omit<Tool, "input" | "run"> {
  run(input: Input, context: CallContext): Promise<ToolResult | Action>;
}

/** Hooks take both a script and a patch as `{command}`. */
export function rewrittenCommand(updated: unknown): string {
  if (v.is(v.object({ command: v.string() }), updated)) return updated.command;
  throw new UserError("A hook rewrote this call, but its updatedInput has no command.");
}

export function described<Schema extends v.GenericSchema>(schema: Schema, description: string) {
  return v.pipe(schema, v.description(description));
}

/** Small models put quotes around numbers and booleans. */
function asDeclared(value: unknown, { type }: JsonSchema = {}): unknown {
  if (typeof value !== "string") return value;
  if (type === "boolean" && /^(true|false)$/i.test(value)) return value.toLowerCase() === "true";
  return (type === "number" || type === "integer") && /^\d+$/.test(value) ? Number(value) : value;
}

/** A tool that takes JSON arguments. Unknown ones are ignored, and `null` counts as absent. */
export function jsonTool<Entries extends v.ObjectEntries>({
  parameters,
  run,
  ...spec
}: Definition<v.InferOutput<v.ObjectSchema<Entries, undefined>>> & { parameters: Entries }): Tool {
  const validator = v.object(parameters);
  // Bounds are checked but not declared, so that the tools which OpenAI's models know keep the schemas that they know.
  const { $schema: _, ...schema } = toJsonSchema(validator, { ignoreActions: ["min_value", "max_value"] });
  return {
    ...spec,
    input: { kind: "json", schema: { ...(schema as JsonSchema), additionalProperties: false } },
    async run(input, context) {
      if (typeof input !== "object" || input === null)
        throw new UserError(`${spec.name} takes an object of arguments.`);
      const given = Object.fromEntries(
        Object.entries(input)
          .filter(([, value]) => value !== null)
          .map(([key, value]) => [key, asDeclared(value, (schema as JsonSchema).properties?.[key])]),
      );
      const result = v.safeParse(validator, given);
      if (result.success) return run(result.output, context);
      const problems = result.issues.map(
        (issue) => `${v.getDotPath(issue)}: ${issue.input === undefined ? "It is required" : issue.message}`,
      );
      const unknown = Object.keys(given).filter((key) => !Object.hasOwn(parameters, key));
      if (unknown.length > 0) problems.push(`it has no argument named ${unknown.join(" or ")}`);
      throw new UserError(`Invalid arguments for ${spec.name}. ${problems.join("; ")}`);
    },
  };
}

/** A tool that takes free text. */
export function textTool({ grammar, run, ...spec }: Definition<string> & { grammar: string }): Tool {
  return {
    ...spec,
    input: { kind: "text", grammar },
    async run(input, context) {
      if (typeof input !== "string") throw new UserError(`${spec.name} takes one string.`);
      return run(input, context);
    },
  };
}
