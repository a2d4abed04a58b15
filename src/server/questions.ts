// Questions that wait for a person. Each goes to every client of its thread, even one that comes later, and the first
// answer counts. Nothing is ever approved for want of an answer.
import type { Client, RequestId } from "./client.ts";

export interface ServerRequest<Answer> {
  method: string;
  params: object;
  /** An answer that cannot be read is a refusal. */
  read(result: unknown): Answer;
}

export interface OpenQuestion<Answer> {
  threadId: string;
  flag: "waitingOnApproval" | "waitingOnUserInput";
  requestFor(client: Client): ServerRequest<Answer>;
}

interface Pending extends OpenQuestion<unknown> {
  sentTo: Set<Client>;
  settle(answer: unknown): void;
}

export class Questions {
  private readonly pending = new Map<RequestId, Pending>();
  private nextId = 0;

  constructor(
    private readonly subscribers: (threadId: string) => Iterable<Client>,
    private readonly onChange: (threadId: string) => void,
  ) {}

  get waiting(): Pick<Pending, "threadId" | "flag">[] {
    return [...this.pending.values()];
  }

  async ask<Answer>(asked: OpenQuestion<Answer>, withdrawn: AbortSignal, unanswered: Answer): Promise<Answer> {
    if (withdrawn.aborted) return unanswered;
    const { promise, resolve } = Promise.withResolvers<Answer>();
    const { threadId } = asked;
    const requestId = this.nextId++;
    const sentTo = new Set<Client>();
    const withdraw = () => resolve(unanswered);
    withdrawn.addEventListener("abort", withdraw);
    this.pending.set(requestId, { ...asked, sentTo, settle: resolve });
    this.onChange(threadId);
    this.offer();
    const answer = await promise;
    withdrawn.removeEventListener("abort", withdraw);
    this.pending.delete(requestId);
    for (const client of sentTo) client.notify("serverRequest/resolved", { threadId, requestId });
    this.onChange(threadId);
    return answer;
  }

  /** Sends each question to the subscribers who have not had it. */
  offer(): void {
    for (const [id, { threadId, sentTo, requestFor }] of this.pending) {
      for (const client of new Set(this.subscribers(threadId)).difference(sentTo)) {
        sentTo.add(client);
        const { method, params } = requestFor(client);
        client.ask(id, method, params);
      }
    }
  }

  forget(client: Client, isOf: (threadId: string) => boolean): void {
    for (const { threadId, sentTo } of this.pending.values()) if (isOf(threadId)) sentTo.delete(client);
  }

  answer(client: Client, id: RequestId, result: unknown): void {
    const question = this.pending.get(id);
    if (question?.sentTo.has(client)) question.settle(question.requestFor(client).read(result));
  }
}
