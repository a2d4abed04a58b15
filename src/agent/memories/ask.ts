// A request for memories, which goes to the provider of the thread that is open and gives the model no tools.
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { describeModel, type ModelInfo } from "../../model/catalog/catalog.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { Thread } from "../thread/thread.ts";
import { TurnModel } from "../turn/model.ts";
import { Turn } from "../turn/turn.ts";

/** The material may take this share of the context, since dense text holds more tokens than are estimated. */
const CONTEXT_SHARE = 0.35;

export const jsonObjectOf = (properties: JsonObject): JsonObject => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

export class MemoryModel {
  /** The most tokens of material that one request may hold. */
  readonly room: number;
  private readonly model: ModelInfo;
  private readonly asker: TurnModel;

  constructor(
    { log, settings }: Pick<Thread, "log" | "settings">,
    slug: string | undefined,
    private readonly signal: AbortSignal,
  ) {
    this.model = slug ? describeModel(settings.catalog, slug) : settings.model;
    this.room = Math.floor(this.model.context_window * CONTEXT_SHARE);
    // This turn never starts, and only lends the request its ids.
    this.asker = new TurnModel(new Turn(log, () => {}), log, settings, false, undefined);
  }

  async ask<T>(
    instructions: string,
    outputSchema: JsonObject,
    Reply: v.GenericSchema<unknown, T>,
    material: string,
  ): Promise<T> {
    const text = await this.asker.askApart({ model: this.model, instructions, outputSchema }, material, this.signal);
    this.signal.throwIfAborted();
    const reply = v.safeParse(v.pipe(v.string(), v.parseJson(), Reply), text);
    if (!reply.success) throw new UserError(`${this.model.slug} did not answer in the form that was asked for.`);
    return reply.output;
  }
}
