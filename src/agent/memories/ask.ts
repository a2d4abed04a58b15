// A request for memories, which goes to the provider of the thread that is open and gives the model no tools.
import { UserError } from "../../host/errors.ts";
import { describeModel, type ModelInfo } from "../../model/catalog/catalog.ts";
import { type SideRequest, sendSideRequest } from "../thread/side-request.ts";
import type { Thread } from "../thread/thread.ts";

/** The material may take this share of the context, since dense text holds more tokens than are estimated. */
const CONTEXT_SHARE = 0.35;

export class MemoryModel {
  /** The most tokens of material that one request may hold. */
  readonly room: number;
  private readonly model: ModelInfo;

  constructor(
    private readonly thread: Pick<Thread, "log" | "settings">,
    slug: string | undefined,
    private readonly signal: AbortSignal,
  ) {
    const { settings } = thread;
    this.model = slug ? describeModel(settings.catalog, slug) : settings.model;
    this.room = Math.floor(this.model.context_window * CONTEXT_SHARE);
  }

  async ask<Reply>(request: SideRequest<Reply>): Promise<Reply> {
    const { thread, model, signal } = this;
    const reply = await sendSideRequest(thread.log, thread.settings, { ...request, model }, signal);
    signal.throwIfAborted();
    if (!reply) throw new UserError(`${model.slug} did not answer in the form that was asked for.`);
    return reply;
  }
}
