// What running a tool comes to: a result, or an action on the machine. A tool only declares its action. The agent's one
// path judges it, asks the person, shows it in the transcript, tells rewind of it, and carries it out.
import type { Patch } from "../patch/parse.ts";
import type { Json, JsonObject, ToolOutput } from "../protocol/history.ts";
import type { McpResult, McpToolCallItem } from "../protocol/items.ts";
import type { CommandRequest, Session } from "../shell/terminals.ts";

export interface ToolResult {
  /** What the model reads after a direct call. */
  output: ToolOutput;
  /** What a Code Mode script's call resolves to, where that is not `output`. */
  value?: Json;
  /** Lines of the result that the model must read, even if a script does not print them. */
  notes?: string[];
  /** What a PostToolUse hook is told. It hears of a session once, from the call that sees it end. */
  forHooks?: { response: unknown; sessionId?: number; isRunning?: boolean };
}

export interface CommandAction {
  does: "runCommand";
  command: Omit<CommandRequest, "sandbox">;
  /** The model asks to run the command outside the sandbox. */
  escalate: boolean;
  justification?: string;
  prefixRule?: string[];
  finish(session: Session): Promise<ToolResult>;
}

/** Without `chars`, the call only waits on the session. */
export interface SessionAction {
  does: "useSession";
  session: Session;
  chars?: string;
  finish(): Promise<ToolResult>;
}

export interface PatchAction {
  does: "applyPatch";
  patch: Patch;
  cwd: string;
  finish(report: string): ToolResult;
}

/** The paths have their links resolved. */
export interface ReadAction {
  does: "readFiles";
  paths: string[];
  finish(): Promise<ToolResult>;
}

export interface McpAction {
  does: "callServer";
  call: Pick<McpToolCallItem, "server" | "tool" | "arguments">;
  mayWrite: boolean;
  /** A call that needs approval has `approval`. `keyPath` is where in config.toml a lasting approval would go. */
  approval?: { keyPath?: string[] };
  /** `shown` is what the transcript gets. */
  send(): Promise<ToolResult & { shown: McpResult & JsonObject }>;
}

export type Action = CommandAction | SessionAction | PatchAction | ReadAction | McpAction;

export function jsonResult(value: Json): ToolResult {
  return { output: JSON.stringify(value), value };
}
