// Code Mode: the model writes a script, and the script calls the tools. Each running cell has a child process to
// itself, and one more stands ready. Stored values live here, where no script's end can lose them.
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import type { ToolResult } from "../outcome.ts";
import { type CallContext, described, jsonTool, type Tool, textTool } from "../tool.ts";
import { Cell } from "./cell.ts";
import { Child } from "./child.ts";
import { declaration, scriptName } from "./declarations.ts";
import execDescription from "./exec.md" with { type: "text" };
import { LIMITS, type Limits } from "./limits.ts";
import type { ScriptTool } from "./messages.ts";
import { report } from "./report.ts";
import waitDescription from "./wait.md" with { type: "text" };

/** Any text: the `// @exec:` line is a comment like any other, and a syntax error is better told than prevented. */
const GRAMMAR = String.raw`start: SCRIPT
SCRIPT: /[\s\S]+/
`;

const DEFAULTS = { yield_time_ms: 30_000, max_output_tokens: 10_000 };

const amount = v.optional(v.pipe(v.number(), v.minValue(0)));
const OptionsSchema = v.strictObject({ yield_time_ms: amount, max_output_tokens: amount });

type Options = v.InferOutput<typeof OptionsSchema>;

/** The line stays in the source, so that line numbers in errors hold. */
function optionsOf(source: string): Options {
  const json = source.match(/^\s*\/\/\s*@exec:(.*)/)?.[1];
  try {
    return json === undefined ? {} : v.parse(OptionsSchema, JSON.parse(json));
  } catch {
    throw new UserError(
      `The first line is not valid, so nothing ran. Its form is: // @exec: ${JSON.stringify(DEFAULTS)}`,
    );
  }
}

/** The lines of a Markdown fence become blank, so that line numbers in errors hold. */
function withoutFence(source: string): string {
  const opening = source.match(/^\s*```(?:js|javascript|ts|typescript)?(?=\r?\n)/)?.[0];
  const trimmed = source.trimEnd();
  return opening && trimmed.endsWith("\n```") ? trimmed.slice(opening.length, -3) : source;
}

export class CodeMode {
  private readonly limits: Limits;
  private readonly stored = new Map<string, string>();
  /** The cells that run, and those whose end the model has yet to see. */
  private readonly cells = new Map<string, Cell>();
  private spare: Child | undefined;
  private lastCellId = 0;
  private isClosed = false;

  constructor(
    private readonly host: Host,
    limits: Partial<Pick<Limits, "computeSeconds" | "runningCells">> = {},
  ) {
    this.limits = { ...LIMITS, ...limits };
  }

  /** `exec` and `wait`, through which scripts reach `nested`. */
  tools(nested: Tool[]): Tool[] {
    const byName = new Map(nested.map((tool) => [scriptName(tool), tool]));
    const listed = [...byName].map(([name, tool]) => ({ name, description: declaration(tool) }));
    const declarations = nested
      .filter((tool) => !tool.deferred)
      .map(declaration)
      .join("\n\n");
    // Hooks hear of the calls inside a script, and not of the script.
    const hookView = () => undefined;
    const exec = textTool({
      name: "exec",
      description: `${execDescription}\n\`\`\`ts\ndeclare const tools: {\n${declarations}\n};\n\`\`\``,
      grammar: GRAMMAR,
      hookView,
      run: (source, context) => this.exec(withoutFence(source), byName, listed, context),
    });
    const wait = jsonTool({
      name: "wait",
      description: waitDescription.trim(),
      hookView,
      parameters: {
        cell_id: described(v.string(), "The N of `cell ID N`."),
        yield_time_ms: described(amount, `How long to wait. Default ${DEFAULTS.yield_time_ms}.`),
        max_tokens: described(amount, `The budget for the output. Default ${DEFAULTS.max_output_tokens}.`),
        terminate: described(v.optional(v.boolean()), "True stops the cell and its pending tool calls."),
      },
      run: ({ cell_id, yield_time_ms, max_tokens, terminate }, context) => {
        if (terminate) this.cells.get(cell_id)?.terminate();
        return this.watch(cell_id, { yield_time_ms, max_output_tokens: max_tokens }, context);
      },
    });
    return [exec, wait];
  }

  /** Starts a child ahead of need. It is called from a timer, which a thread's end can overtake. */
  warmUp(): void {
    if (this.isClosed) return;
    try {
      if (!this.spare?.isAlive) this.spare = new Child(this.host);
    } catch {
      // The next cell tries again, and has someone to tell.
    }
  }

  close(): void {
    this.isClosed = true;
    for (const cell of this.cells.values()) cell.terminate();
    this.spare?.kill();
  }

  private exec(
    source: string,
    tools: Map<string, Tool>,
    listed: ScriptTool[],
    context: CallContext,
  ): Promise<ToolResult> {
    if (!source.trim()) throw new UserError("exec takes JavaScript source, and this is empty.");
    const options = optionsOf(source);
    context.signal.throwIfAborted();
    const running = [...this.cells].filter(([, cell]) => !cell.outcome).map(([id]) => id);
    if (running.length >= this.limits.runningCells) {
      throw new UserError(`Too many cells are running: ${running.join(", ")}. Wait for one, or terminate it.`);
    }
    const child = this.spare?.isAlive ? this.spare : new Child(this.host);
    this.spare = undefined;
    // The child that has run a script is the warmer of the two.
    const release = (used: Child) => {
      this.spare?.kill();
      this.spare = used;
    };
    const setup = { child, tools, context, release, stored: this.stored, limits: this.limits };
    const id = String(++this.lastCellId);
    this.cells.set(id, new Cell({ source, tools: listed }, setup));
    const stop = () => {
      this.cells.get(id)?.terminate();
      this.cells.delete(id);
    };
    context.signal.addEventListener("abort", stop, { once: true });
    return this.watch(id, options, context, true);
  }

  private async watch(cellId: string, options: Options, context: CallContext, isNewWork = false): Promise<ToolResult> {
    const cell = this.cells.get(cellId);
    if (!cell)
      throw new UserError(`There is no cell ${cellId}. A cell is gone once you have seen it end, or its turn is over.`);
    const started = performance.now();
    const ms = options.yield_time_ms ?? DEFAULTS.yield_time_ms;
    const update = await cell.watch(async (until) => {
      const isTimeUp = (await context.wait({ until, ms, isNewWork })) === "timeout";
      // A script that waits for a long command would otherwise cost the model a step for each default wait.
      const more = isTimeUp && options.yield_time_ms === undefined ? cell.remainingWaitMs : 0;
      if (more > 0) await context.wait({ until, ms: more });
    });
    if (update.outcome) this.cells.delete(cellId);
    const progress = { ...update, cellId, elapsedMs: performance.now() - started };
    const budget = Math.min(options.max_output_tokens ?? DEFAULTS.max_output_tokens, context.outputLimit);
    return { output: await report(progress, budget, context.forModel) };
  }
}
