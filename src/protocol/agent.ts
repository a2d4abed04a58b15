// The one seam between the agent and a front end: requests go in, events and questions come out. All of it is JSON.
import type { AgentEvent } from "./events.ts";
import type { ElicitationAnswer } from "./mcp.ts";
import type { Answer, ElicitationRequest, Question, UserAnswers, UserInputRequest } from "./questions.ts";
import type { Params, RequestName, Result } from "./requests.ts";

/** The program that a request is made for. A thread keeps the one that opened it. */
export interface Caller {
  /** The name that the provider is told, such as `codex_exec`. */
  originator: string;
  /** The model names each new thread. */
  wantsTitles?: boolean;
}

export interface FrontEnd extends Caller {
  /** Rollouts record the kind of front end. */
  source: "cli" | "exec" | "vscode";
  /** The agent runs each thread's queued messages. */
  runsQueue?: boolean;
  onEvent(event: AgentEvent): void;
  /** `withdrawn` fires when the answer is no longer wanted. */
  ask(question: Question, withdrawn: AbortSignal): Promise<Answer>;
  /** Without this method, the model cannot ask questions of its own. To refuse them, interrupt the turn. */
  requestUserInput?(request: UserInputRequest, withdrawn: AbortSignal): Promise<UserAnswers>;
  /** Without this method, an MCP server's questions are declined. */
  elicit?(request: ElicitationRequest, withdrawn: AbortSignal): Promise<ElicitationAnswer>;
}

export interface Agent {
  /** The caller is the front end itself, unless that is a server, which names the client. */
  request<Name extends RequestName>(name: Name, params: Params<Name>, caller?: Caller): Promise<Result<Name>>;
  /** Interrupts every turn, ends every command and releases every thread. */
  close(): Promise<void>;
}
