// Reads the hooks that one file declares. Each keeps its position, by which it is trusted, whatever is wrong beside it.
import * as v from "valibot";
import type { Layer } from "../../config/layer.ts";
import { table, tableOf } from "../../config/table.ts";
import { UserError } from "../../host/errors.ts";
import type { HookEvent } from "../../protocol/extensions.ts";
import { entryAt, orWarn } from "../entries.ts";
import { EVENTS, matches } from "./events.ts";

const NOT_EVENTS = ["state", "managed_dir", "windows_managed_dir"];

const GroupSchema = table({ matcher: v.nullish(v.string()), hooks: v.array(v.unknown()) });

const amount = v.nullish(v.pipe(v.number(), v.minValue(0)));
const common = { timeout: amount, statusMessage: v.nullish(v.string(), null) };

const HandlerSchema = v.pipe(
  v.looseObject({ type: v.picklist(["command", "mcp_tool"]) }) as v.GenericSchema,
  v.variant("type", [
    v.object({
      ...common,
      type: v.literal("command"),
      command: v.pipe(v.string(), v.regex(/\S/, "a command")),
      commandWindows: v.nullish(v.string()),
      async: v.nullish(v.boolean(), false),
      additionalContextLimit: amount,
    }),
    v.object({
      ...common,
      type: v.literal("mcp_tool"),
      server: v.string(),
      tool: v.string(),
      input: v.nullish(tableOf(v.unknown()), {}),
    }),
  ]),
);

export interface Declaration {
  eventName: HookEvent;
  matcher: string | undefined;
  /** The hook's place in its file, as `GROUP:INDEX`. */
  position: string;
  handler: v.InferOutput<typeof HandlerSchema>;
}

const isEvent = (name: string): name is HookEvent => Object.hasOwn(EVENTS, name);

export function declarationsIn(layer: Layer, warnings: string[]): Declaration[] {
  const parse = <Schema extends v.GenericSchema>(place: string, key: string, value: unknown, schema: Schema) =>
    entryAt([{ source: `${layer.source}: ${place}`, folder: layer.folder, values: { [key]: value } }], [key], schema);

  function inGroup(eventName: HookEvent, value: unknown, number: number): Declaration[] {
    const place = `${eventName} group ${number + 1}`;
    const group = parse(place, "group", value, GroupSchema);
    const matcher = EVENTS[eventName].ignoresMatcher ? undefined : (group.matcher ?? undefined);
    if (orWarn([], () => matches(matcher ?? null, [])) === undefined) {
      throw new UserError(`${layer.source}: ${place}: the matcher ${matcher} is not a valid regular expression.`);
    }
    return group.hooks.flatMap((given, index) => {
      const handler = orWarn(warnings, () => parse(place, "hook", given, HandlerSchema));
      return handler ? { eventName, matcher, position: `${number}:${index}`, handler } : [];
    });
  }

  function ofEvent(name: string): Declaration[] {
    if (!isEvent(name)) throw new UserError(`${layer.source}: hooks.${name} is not an event, so it is ignored.`);
    const groups = entryAt([layer], ["hooks", name], v.array(v.unknown()));
    return groups.flatMap((group, number) => orWarn(warnings, () => inGroup(name, group, number)) ?? []);
  }

  const events = orWarn(warnings, () => entryAt([layer], ["hooks"], v.optional(tableOf(v.unknown())))) ?? {};
  const names = Object.keys(events).filter((name) => !NOT_EVENTS.includes(name));
  return names.flatMap((name) => orWarn(warnings, () => ofEvent(name)) ?? []);
}
