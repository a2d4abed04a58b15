// Decides which hosts a turn's commands reach through the proxy. The person is asked once a turn for each host,
// however many connections are waiting for it.
import { messageOf } from "../../host/errors.ts";
import type { CommandItem } from "../../protocol/items.ts";
import { type Guard, judgeHost } from "../../sandbox/judge.ts";
import type { Target } from "../../sandbox/network/hosts.ts";
import type { Approvals } from "./approvals.ts";

export class HostApprovals {
  /** Each resolves to the reason if the answer was no. */
  private readonly answers = new Map<string, Promise<string | undefined>>();

  constructor(
    private readonly guard: () => Guard,
    private readonly approvals: Approvals,
    private readonly turnEnded: AbortSignal,
  ) {}

  async refusalOf(target: Target, { id: itemId, argv, cwd }: CommandItem): Promise<string | undefined> {
    const verdict = judgeHost(target, this.guard());
    if (verdict.kind !== "ask") return verdict.kind === "refuse" ? verdict.reason : undefined;
    if (this.turnEnded.aborted) this.answers.clear();
    const question = { type: "host", itemId, argv, cwd, reason: verdict.reason, ...target } as const;
    // A hook that approves commands has not seen the host, so none is heard.
    const ask = () => this.approvals.approve(question, this.turnEnded, async () => false);
    return this.answers.getOrInsertComputed(`${target.host} ${target.port}`, () =>
      ask().then(
        () => undefined,
        (error) => `${verdict.reason} ${messageOf(error)}`,
      ),
    );
  }
}
