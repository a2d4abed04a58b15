// A turn's requests to the model, whether they ask for a reply or a summary.

import { usableContext } from "../../model/catalog/catalog.ts";
import { priceOf, withCost } from "../../model/catalog/prices.ts";
import { describeFailure } from "../../model/failure-kinds.ts";
import { refusedNamespace } from "../../model/failures.ts";
import { withRetries } from "../../model/retry.ts";
import { addUsage, NO_USAGE } from "../../model/usage.ts";
import { serviceTier } from "../../model/wires/request-parts.ts";
import type { ModelEvent, Prompt } from "../../model/wires/wire.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { TokenUsage } from "../../protocol/items.ts";
import { usageRecord } from "../../rollout/conversation.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import type { ThreadSettings } from "../thread/settings.ts";
import type { Turn } from "./turn.ts";

export class TurnModel {
  private readonly warned = new Set<string>();

  /** An outage is waited out only if somebody `isWatching`. */
  constructor(
    private readonly turn: Turn,
    private readonly log: ThreadLog,
    private readonly settings: ThreadSettings,
    private readonly isWatching: boolean,
    private readonly outputSchema: JsonObject | undefined,
  ) {}

  /** The prompt for the conversation as it now stands. */
  prompt(tools: Prompt["tools"]): Prompt {
    const { model, instructions, subagent } = this.settings;
    const { history, compactions: window } = this.log.conversation;
    const { threadId, id: turnId } = this.turn;
    const { outputSchema } = this;
    return { model, instructions, history, tools, outputSchema, purpose: "turn", threadId, turnId, subagent, window };
  }

  /** If the service refuses the schema of a reserved tool, the thread goes on without that tool's namespace. */
  async *stream(prompt: Prompt, onSent?: () => void): AsyncGenerator<ModelEvent> {
    const { client } = this.settings;
    const { refusedNamespaces } = client.connection;
    const tools = prompt.tools.filter(({ namespace = "" }) => !refusedNamespaces.has(namespace));
    try {
      for await (const event of client.stream({ ...prompt, tools }, this.turn.signal, onSent)) {
        if (event.type === "warning") this.warnOnce(event.message);
        else yield event;
      }
    } catch (error) {
      const refused = refusedNamespace(error);
      if (!refused || !tools.some(({ namespace }) => namespace === refused)) throw error;
      refusedNamespaces.add(refused);
      this.turn.warn(
        `The provider refused codEx's form of the ${refused} tools, so the model goes on without them. \`codex update\` may bring them back.`,
      );
      yield* this.stream(prompt, onSent);
    }
  }

  private warnOnce(message: string): void {
    if (!this.warned.has(message)) this.turn.warn(message);
    this.warned.add(message);
  }

  retrying<T>(attempt: () => Promise<T>): Promise<T> {
    const { client, config } = this.settings;
    return withRetries(attempt, {
      provider: client.provider,
      outlastOutage: config.features.unbounded_connection_retries && this.isWatching,
      signal: this.turn.signal,
      announce: (message, failure) => this.turn.report({ type: "retrying", ...describeFailure(failure), message }),
    });
  }

  /** A reply that is not kept adds to the totals, but not to the size of the context. */
  recordUsage(counted: TokenUsage, isKept = true): void {
    const { model, config, prices } = this.settings;
    // The list prices are those of the standard tier.
    const last = withCost(counted, serviceTier(model, config) ? undefined : priceOf(prices, model.slug));
    const total = addUsage(this.log.conversation.usage?.total ?? NO_USAGE, last);
    const usage = {
      total,
      last: isKept ? last : { ...last, totalTokens: last.inputTokens },
      modelContextWindow: usableContext(this.settings.model),
    };
    this.log.append(usageRecord(usage));
    this.turn.report({ type: "usage/updated", usage });
  }
}
