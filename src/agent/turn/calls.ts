// The one path for every tool call, whether the model makes it or a script does: past its hooks, into the tool, and on
// to the action that the tool declares. Every call gets an output.
import { isTable } from "../../config/table.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import { keepDigits } from "../../host/exact-numbers.ts";
import { parseJson } from "../../host/files.ts";
import type { Secrets } from "../../host/secrets.ts";
import { isToolCall, newOutput } from "../../model/history.ts";
import { searchCall, searchOutput } from "../../model/tool-search.ts";
import { flatName, functionName } from "../../model/wires/plain-tools.ts";
import type { HistoryItem, ToolCall, ToolOutput } from "../../protocol/history.ts";
import type { Shells } from "../../shell/terminals.ts";
import type { CodeMode } from "../../tools/code-mode/code-mode.ts";
import type { ToolResult } from "../../tools/outcome.ts";
import type { CallContext, Fitting, Tool } from "../../tools/tool.ts";
import { chooseTools, type Toolset } from "../../tools/toolset.ts";
import type { TurnHooks } from "../hooks/turn-hooks.ts";
import type { Inbox } from "../thread/inbox.ts";
import type { McpLink } from "../thread/mcp.ts";
import type { ModelText } from "../thread/model-text.ts";
import { outputLimit, type ThreadSettings } from "../thread/settings.ts";
import type { Actions } from "./actions.ts";
import { DeclinedByUser } from "./declined.ts";
import type { Turn } from "./turn.ts";
import { waitForModel, waitForScript } from "./waiting.ts";

interface Needs {
  turn: Turn;
  settings: ThreadSettings;
  secrets: Secrets;
  modelText: ModelText;
  inbox: Inbox;
  hooks: TurnHooks;
  actions: Actions;
  codeMode: CodeMode;
  shells: Pick<Shells, "warmUp">;
  mcp: Pick<McpLink, "tools" | "awaitMentioned">;
  builtIn(): Tool[];
}

function inputOf(call: ToolCall, tool: Tool): unknown {
  if (call.type === "custom_tool_call") return call.input;
  const reviver = tool.takesExactNumbers ? keepDigits : undefined;
  const input = parseJson(call.arguments || "{}", `The input of ${call.name}`, reviver);
  if (tool.input.kind !== "text" || !isTable(input)) return input;
  // A model that can only call functions wraps free text in an object, and may misname its one field.
  const values = Object.values(input);
  return values.length === 1 ? values[0] : input.input;
}

/** A mask that is written to a file or sent to a server would take the place of the secret for good. */
function refuseMasks(input: unknown, secrets: Secrets): void {
  const name = secrets.maskedNameIn(JSON.stringify(input) ?? "");
  if (!name) return;
  throw new UserError(
    `Nothing ran, because the call holds the mask that hides ${name} from you, and not its value. ` +
      "Leave such lines as they are, or have a command read the variable.",
  );
}

export class ToolRunner {
  private chosen: { mcp: Tool[]; toolset: Toolset } | undefined;

  constructor(private readonly needs: Needs) {}

  /** An MCP server's tools can arrive at any time. */
  get toolset(): Toolset {
    const { settings, codeMode, builtIn } = this.needs;
    const mcp = this.needs.mcp.tools;
    if (this.chosen?.mcp !== mcp) {
      this.chosen = { mcp, toolset: chooseTools(settings.config, settings.model, codeMode, builtIn(), mcp) };
    }
    return this.chosen.toolset;
  }

  /** Starts what the first call would otherwise wait for. */
  warmUp(): void {
    if (this.toolset.usesCodeMode) this.needs.codeMode.warmUp();
    this.needs.shells.warmUp();
  }

  find(call: ToolCall): Tool | undefined {
    const { callable } = this.toolset;
    const name = flatName(call);
    const isNamed = (tool: Tool) => flatName(tool) === name || functionName(tool) === name;
    return callable.find(isNamed) ?? callable.find((tool) => tool.name === name);
  }

  /** This never rejects: a failure is the output. */
  async answer(call: ToolCall): Promise<ToolOutput> {
    const { signal } = this.needs.turn;
    try {
      const isScript = call.name === "exec" && call.type === "custom_tool_call";
      await this.needs.mcp.awaitMentioned(isScript ? call.input : flatName(call), signal);
      const tool = this.find(call);
      if (tool) return (await this.runTool(call, tool, inputOf(call, tool), signal, false)).output;
      const names = this.toolset.offered.map(({ name }) => name).join(", ");
      throw new UserError(`There is no tool named ${call.name}. The tools are: ${names}.`);
    } catch (error) {
      return signal.aborted ? "aborted" : this.forModel(messageOf(error));
    }
  }

  /** `origin` is the model's call: this one, or the script that makes it. */
  private async runTool(
    origin: ToolCall,
    tool: Tool,
    given: unknown,
    signal: AbortSignal,
    isFromScript: boolean,
  ): Promise<ToolResult> {
    const { hooks, actions, secrets } = this.needs;
    signal.throwIfAborted();
    refuseMasks(given, secrets);
    const context = this.contextFor(origin, signal, isFromScript);
    return hooks.aroundCall(tool, given, context, async (input, askHooks) => {
      const outcome = await tool.run(input, context);
      const call = { itemId: context.itemId, signal, askHooks, notify: isFromScript ? context.notify : undefined };
      return "does" in outcome ? actions.perform(outcome, call) : outcome;
    });
  }

  private contextFor(origin: ToolCall, signal: AbortSignal, isFromScript: boolean): CallContext {
    const { turn, inbox, settings } = this.needs;
    const notify = (text: string) => void inbox.notices.push({ ...newOutput(origin, text), name: origin.name });
    return {
      itemId: `exec-${Bun.randomUUIDv7()}`,
      signal,
      isFromScript,
      callId: isFromScript ? undefined : origin.call_id,
      sealedArguments: origin.type === "function_call" ? origin.encrypted_function_args : undefined,
      outputLimit: outputLimit(settings),
      notify,
      report: (event) => turn.report(event),
      forModel: (text, fitting) => this.forModel(text, fitting),
      wait: (wait) => (isFromScript ? waitForScript(wait, signal) : waitForModel(wait, inbox, turn.questions, signal)),
      callTool: (nested, input, nestedSignal) =>
        this.runTool(origin, nested, input, AbortSignal.any([signal, nestedSignal]), true).catch((error: unknown) => {
          // The script may swallow the error, and the person's words are meant for the model.
          if (error instanceof DeclinedByUser && error.reason) notify(`A call to ${nested.name}: ${error.message}`);
          throw error;
        }),
    };
  }

  private forModel(text: string, fitting: Fitting = {}): string {
    return this.needs.modelText.fit(text, fitting.limit ?? outputLimit(this.needs.settings), fitting);
  }
}

/** The calls of one reply. Each starts as soon as it arrives, and they are answered in the order they were made. */
export class Calls {
  readonly outputs: Promise<HistoryItem>[] = [];
  private gate: Promise<unknown> = Promise.resolve();

  constructor(private readonly tools: ToolRunner) {}

  /** An item that is no call is ignored. */
  start(item: HistoryItem): void {
    const call = isToolCall(item) ? item : searchCall(item);
    if (!call) return;
    const outputOf = isToolCall(item) ? newOutput : searchOutput;
    const tool = this.tools.find(call);
    const ready = tool?.runsAlone ? Promise.all(this.outputs) : this.gate;
    const output = ready.then(async () => outputOf(call, await this.tools.answer(call)));
    this.outputs.push(output);
    if (tool?.runsAlone) this.gate = output;
  }
}
