// The server's end of one connection: JSON-RPC without the `jsonrpc` field, in both directions. Sending never waits.
import * as v from "valibot";
import { checkNesting } from "../host/documents.ts";
import { messageOf, UserError } from "../host/errors.ts";
import { parseJsonAs } from "../host/lenient.ts";
import type { Caller } from "../protocol/agent.ts";

export const MAX_MESSAGE_BYTES: number = 32 * 2 ** 20;
/** This much of each end of a longer message is kept. */
export const END_BYTES = 4096;
const MAX_ERROR_LENGTH = 4000;
const ID = String.raw`"id"\s*:\s*(-?\d+|"(?:[^"\\]|\\.)*")`;
const PLAIN_FIELD = String.raw`"(?:jsonrpc|method)"\s*:\s*"[^"]*"`;
const ID_AT_START = new RegExp(String.raw`^\s*\{(?:\s*${PLAIN_FIELD}\s*,)*\s*${ID}`);
const ID_AT_END = new RegExp(String.raw`${ID}(?:\s*,\s*${PLAIN_FIELD})*\s*\}\s*$`);
const INVALID_REQUEST = -32600;
const INTERNAL_ERROR = -32603;

export const RequestId = v.union([v.string(), v.number()]);
export type RequestId = v.InferOutput<typeof RequestId>;

const Message = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    id: v.optional(RequestId),
    method: v.optional(v.unknown()),
    params: v.optional(v.unknown()),
    result: v.optional(v.unknown()),
  }),
);

export const Capabilities = v.object({
  experimentalApi: v.nullish(v.boolean()),
  optOutNotificationMethods: v.nullish(v.array(v.string())),
  /** The client holds an `Agent`, and wants events and questions in the agent's own shapes. */
  agentApi: v.nullish(v.boolean()),
});

export interface ClientProgram extends Disposable {
  /** This resolves to the agent's id for the program, once that has begun. */
  started: Promise<string>;
  takesInput: boolean;
  hasTerminal: boolean;
}

export interface Receiver {
  request(client: Client, method: string, params: unknown, id: RequestId): Promise<unknown>;
  /** The result is undefined if the client answered with an error. */
  answer(client: Client, id: RequestId, result: unknown): void;
}

export class Client {
  /** The handshake sets `capabilities` and `caller`. */
  capabilities: v.InferOutput<typeof Capabilities> | undefined;
  caller: Caller | undefined;
  /** What the client has begun under ids of its own. All of it ends with the connection. */
  readonly programs = new Map<string, ClientProgram>();
  readonly watches = new Map<string, Disposable>();
  readonly fileSearches = new Map<string, { roots: string[] }>();
  readonly threadSearches = new Map<RequestId, AbortController>();
  private holds = 0;
  private held: string[] = [];

  constructor(
    private readonly write: (text: string) => void,
    private readonly receiver: Receiver,
  ) {}

  /** Resolves once any answer is sent. What is not a message has no id to answer to, and goes to `onSkipped`. */
  async receive(text: string, onSkipped?: (why: string) => void): Promise<void> {
    const parsed = v.safeParse(Message, text);
    if (!parsed.success)
      return onSkipped?.(parsed.issues[0].type === "parse_json" ? "is not JSON" : "is not a message");
    const { id, method, params, result } = parsed.output;
    if (id === undefined) return;
    if (method === undefined) return this.receiver.answer(this, id, result);
    try {
      if (typeof method !== "string") throw new UserError("Invalid request: method: Expected a string.");
      for (const [field, value] of Array.isArray(params) || typeof params !== "object"
        ? []
        : Object.entries(params ?? {})) {
        checkNesting(value, `Invalid request: ${field}`, 2);
      }
      const answer = await this.receiver.request(this, method, params ?? {}, id);
      this.write(JSON.stringify({ id, result: answer === undefined ? {} : answer }));
    } catch (error) {
      this.refuse(id, error);
    }
  }

  /** Answers a message that is too long to read, of which only the two ends are known. */
  refuseOversized(head: string, tail: string, onSkipped?: (why: string) => void): void {
    const why = `is over ${MAX_MESSAGE_BYTES / 2 ** 20} MB long`;
    const id = parseJsonAs(RequestId, (ID_AT_START.exec(head) ?? ID_AT_END.exec(tail))?.[1]);
    // The value that the head breaks off in is the likely cause.
    const field = [...head.matchAll(/"(\w+)"\s*:/g)].at(-1)?.[1] ?? "params";
    if (id === undefined) onSkipped?.(why);
    else if (!/"(method|params)"\s*:/.test(head)) this.receiver.answer(this, id, undefined);
    else this.refuse(id, new UserError(`Invalid request: ${field}: The request ${why}.`));
  }

  close(): void {
    for (const each of [...this.programs.values(), ...this.watches.values()]) each[Symbol.dispose]();
    for (const search of this.threadSearches.values()) search.abort();
  }

  notify(method: string, params: object): void {
    if (!this.capabilities || this.capabilities.optOutNotificationMethods?.includes(method)) return;
    this.send({ method, params, emittedAtMs: Date.now() });
  }

  ask(id: RequestId, method: string, params: object): void {
    this.send({ id, method, params });
  }

  /** Delays other messages until this request is answered, so that a client knows an id before it hears of it. */
  answerFirst(): Disposable {
    this.holds++;
    const release = () => {
      if (--this.holds === 0) for (const text of this.held.splice(0)) this.write(text);
    };
    return { [Symbol.dispose]: () => void setImmediate(release) };
  }

  /** A message may quote what the client sent, however long that was. */
  private refuse(id: RequestId, error: unknown): void {
    const code = error instanceof UserError ? INVALID_REQUEST : INTERNAL_ERROR;
    const whole = messageOf(error);
    const ends = () => `${whole.slice(0, MAX_ERROR_LENGTH / 2)}…${whole.slice(-MAX_ERROR_LENGTH / 2)}`.toWellFormed();
    this.write(JSON.stringify({ id, error: { code, message: whole.length > MAX_ERROR_LENGTH ? ends() : whole } }));
  }

  private send(message: object): void {
    const text = JSON.stringify(message);
    if (this.holds > 0) this.held.push(text);
    else this.write(text);
  }
}
