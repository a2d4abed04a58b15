// The one path for every tool call, whether the model makes it or a script does. Every call gets an output.

import { valueAt } from "../../config/table.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import { keepDigits } from "../../host/exact-numbers.ts";
import { parseJson } from "../../host/files.ts";
import type { Secrets } from "../../host/secrets.ts";
import { isToolCall, newOutput } from "../../model/history.ts";
import { searchCall, searchOutput } from "../../model/tool-search.ts";
import { flatName } from "../../model/wires/plain.ts";
import type { HistoryItem, ToolCall, ToolOutput } from "../../protocol/history.ts";
import { DeclinedByUser, type Tool, type ToolResult } from "../../tools/tool.ts";
import { BYTES_PER_TOKEN, truncateMiddle } from "../../tools/truncate.ts";
import type { Setup } from "../thread/settings.ts";
import { approve, askUser } from "./approvals.ts";
import { guardOf, requestPermissions } from "./grants.ts";
import type { Turn } from "./turn.ts";
import { waitForModel, waitForScript } from "./waiting.ts";

/** The most of a small context that one output may take. Dense text holds up to four times the estimate. */
const OUTPUT_SHARE = 1 / 8;

export function outputLimit({ config, model }: Setup): number {
  const { mode, limit } = model.truncation_policy;
  const usual = mode === "bytes" ? Math.ceil(limit / BYTES_PER_TOKEN) : limit;
  return config.settings.tool_output_token_limit ?? Math.min(usual, Math.ceil(model.context_window * OUTPUT_SHARE));
}

/** Masking comes first, since a cut could leave half of a secret that no longer matches. */
function forModel({ setup, bench }: Turn, text: string, maxTokens?: number, totalTokens?: number): string {
  const limit = outputLimit(setup);
  const budget = Math.max(0, Math.min(maxTokens ?? limit, limit));
  return truncateMiddle(bench.log.secrets.mask(text), budget, totalTokens).toWellFormed();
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

/** `origin` is the model's call: this one, or the script that makes it. */
async function runTool(
  turn: Turn,
  origin: ToolCall,
  tool: Tool,
  input: unknown,
  signal: AbortSignal,
  isFromScript = false,
): Promise<ToolResult> {
  const activity = await turn.snapshots.ready;
  signal.throwIfAborted();
  const { setup } = turn;
  const { log, inbox } = turn.bench;
  refuseMasks(input, log.secrets);
  const itemId = `exec-${Bun.randomUUIDv7()}`;
  const notify = (text: string) => void inbox.notices.push({ ...newOutput(origin, text), name: origin.name });
  return turn.bench.hooks.runTool(turn, tool, input, {
    itemId,
    signal,
    isFromScript,
    activity,
    config: setup.config,
    guard: guardOf(turn),
    shells: turn.bench.shells,
    outputLimit: outputLimit(setup),
    forModel: (text, maxTokens, totalTokens) => forModel(turn, text, maxTokens, totalTokens),
    wait: (wait) => (isFromScript ? waitForScript(wait, signal) : waitForModel(wait, inbox, turn.questions, signal)),
    report: (event) => turn.report(event),
    approve: (approval) => approve(turn, approval, signal),
    askUser: (questions) => askUser(turn, itemId, questions, signal),
    requestPermissions: (wanted, reason) => requestPermissions(turn, itemId, wanted, reason, signal),
    team: () => turn.bench.overseer.teamOf(turn),
    goals: async () =>
      new (await import("../goals/store.ts")).GoalKeeper(
        turn.bench.log,
        turn.bench.frontEnd,
        turn,
        setup.config.settings.goals.max_goal_token_budget,
      ),
    searchWeb: async (commands) => (await import("./web-search.ts")).search(turn, commands, outputLimit(setup), signal),
    notify,
    callTool: (nested, given, nestedSignal) =>
      runTool(turn, origin, nested, given, AbortSignal.any([signal, nestedSignal]), true).catch((error: unknown) => {
        // The script may swallow the error, and the person's words are meant for the model.
        if (error instanceof DeclinedByUser && error.reason) notify(`A call to ${nested.name}: ${error.message}`);
        throw error;
      }),
  });
}

function findTool({ tools }: Turn, call: ToolCall): Tool | undefined {
  const name = flatName(call);
  return tools.callable.find((tool) => flatName(tool) === name) ?? tools.callable.find((tool) => tool.name === name);
}

function inputOf(call: ToolCall, tool: Tool): unknown {
  if (call.type === "custom_tool_call") return call.input;
  const reviver = tool.takesExactNumbers ? keepDigits : undefined;
  const input = parseJson(call.arguments || "{}", `The input of ${call.name}`, reviver);
  // A model that can only call functions wraps free text in an object.
  return tool.input.kind === "text" ? valueAt(input, ["input"]) : input;
}

async function answer(turn: Turn, call: ToolCall, tool: Tool | undefined): Promise<ToolOutput> {
  try {
    if (!tool) {
      const names = turn.tools.offered.map(({ name }) => name).join(", ");
      throw new UserError(`There is no tool named ${call.name}. The tools are: ${names}.`);
    }
    return (await runTool(turn, call, tool, inputOf(call, tool), turn.signal)).output;
  } catch (error) {
    return turn.signal.aborted ? "aborted" : forModel(turn, messageOf(error));
  }
}

/** The calls of one reply. Each starts as soon as it arrives, and they are answered in the order they were made. */
export class Calls {
  readonly outputs: Promise<HistoryItem>[] = [];
  private gate: Promise<unknown> = Promise.resolve();

  constructor(private readonly turn: Turn) {}

  /** Does nothing with an item that is no call. */
  start(item: HistoryItem): void {
    const [call, outputOf] = isToolCall(item) ? [item, newOutput] : [searchCall(item), searchOutput];
    if (!call) return;
    const tool = findTool(this.turn, call);
    const ready = tool?.runsAlone ? Promise.all(this.outputs) : this.gate;
    const output = ready.then(async () => outputOf(call, await answer(this.turn, call, tool)));
    this.outputs.push(output);
    if (tool?.runsAlone) this.gate = output;
  }
}
