// The server's end of one connection: JSON-RPC without the `jsonrpc` field, in both directions. Sending never waits.
import * as v from "valibot";
import { checkNesting } from "../host/documents.ts";
import { messageOf, UserError } from "../host/errors.ts";
import type { Caller } from "../protocol/agent.ts";

export const MAX_MESSAGE_BYTES: number = 32 * 2 ** 20;
const INVALID_REQUEST = -32600;
const INTERNAL_ERROR = -32603;

export const RequestId = v.union([v.string(), v.number()]);
export type RequestId = v.InferOutput<typeof RequestId>;

const Message = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    id: v.optional(RequestId),
    method: v.optional(v.string()),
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

export interface Receiver {
  request(client: Client, method: string, params: unknown): Promise<unknown>;
  /** The result is undefined if the client answered with an error. */
  answer(client: Client, id: RequestId, result: unknown): void;
}

export class Client {
  /** The handshake sets `capabilities` and `caller`. */
  capabilities: v.InferOutput<typeof Capabilities> | undefined;
  caller: Caller | undefined;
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
      checkNesting(params, "The request");
      this.write(JSON.stringify({ id, result: await this.receiver.request(this, method, params ?? {}) }));
    } catch (error) {
      const code = error instanceof UserError ? INVALID_REQUEST : INTERNAL_ERROR;
      this.write(JSON.stringify({ id, error: { code, message: messageOf(error) } }));
    }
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

  private send(message: object): void {
    const text = JSON.stringify(message);
    if (this.holds > 0) this.held.push(text);
    else this.write(text);
  }
}
