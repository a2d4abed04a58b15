// Questions that wait for a person. Each goes to every client of its thread, even one that comes later, and the first
// answer counts. Nothing is ever approved for want of an answer.
import type { Client, RequestId } from "./client.ts";

export interface Wording<Answer> {
  method: string;
  params: object;
  /** Whatever it cannot make sense of is a refusal. */
  read(result: unknown): Answer;
}

export interface Asked<Answer> {
  threadId: string;
  flag: "waitingOnApproval" | "waitingOnUserInput";
  wording(client: Client): Wording<Answer>;
}

interface Pending extends Asked<unknown> {
  told: Set<Client>;
  settle(answer: unknown): void;
}

export class Questions {
  private readonly pending = new Map<RequestId, Pending>();
  private nextId = 0;

  constructor(
    private readonly audience: (threadId: string) => Iterable<Client>,
    private readonly onChange: (threadId: string) => void,
  ) {}

  get waiting(): Pick<Pending, "threadId" | "flag">[] {
    return [...this.pending.values()];
  }

  async ask<Answer>(asked: Asked<Answer>, withdrawn: AbortSignal, unanswered: Answer): Promise<Answer> {
    if (withdrawn.aborted) return unanswered;
    const { promise, resolve } = Promise.withResolvers<Answer>();
    const { threadId } = asked;
    const requestId = this.nextId++;
    const told = new Set<Client>();
    const withdraw = () => resolve(unanswered);
    withdrawn.addEventListener("abort", withdraw);
    this.pending.set(requestId, { ...asked, told, settle: resolve });
    this.onChange(threadId);
    this.offer();
    const answer = await promise;
    withdrawn.removeEventListener("abort", withdraw);
    this.pending.delete(requestId);
    for (const client of told) client.notify("serverRequest/resolved", { threadId, requestId });
    this.onChange(threadId);
    return answer;
  }

  /** Puts each question to those of its audience who have not had it. */
  offer(): void {
    for (const [id, { threadId, told, wording }] of this.pending) {
      for (const client of new Set(this.audience(threadId)).difference(told)) {
        told.add(client);
        const { method, params } = wording(client);
        client.ask(id, method, params);
      }
    }
  }

  forget(client: Client, isOf: (threadId: string) => boolean): void {
    for (const { threadId, told } of this.pending.values()) if (isOf(threadId)) told.delete(client);
  }

  answer(client: Client, id: RequestId, result: unknown): void {
    const question = this.pending.get(id);
    if (question?.told.has(client)) question.settle(question.wording(client).read(result));
  }
}
