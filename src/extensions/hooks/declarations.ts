// Reads the hooks that one file declares. Each keeps its position, by which it is trusted, whatever is wrong beside it.
import * as v from "valibot";
import type { Layer } from "../../config/layer.ts";
import { aboutKey, placeOf } from "../../config/place.ts";
import { type Table, table, tableOf } from "../../config/table.ts";
import { UserError } from "../../host/errors.ts";
import type { HookEvent } from "../../protocol/extensions.ts";
import { entryAt, orWarn } from "../entries.ts";
import { EVENTS, matches } from "./events.ts";
import { whyNeverMatches } from "./matchers.ts";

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
  /** A JSON file can give the line of anything in a group. For TOML, the group's number has to do. */
  function partOf(eventName: HookEvent, number: number, within: (string | number)[], values: Table): Layer {
    const { source, folder, lineOf } = layer;
    if (!lineOf) return { source: `${source}: ${eventName} group ${number + 1}`, folder, values };
    return {
      source,
      folder,
      values,
      lineOf: ([, ...keys]) => lineOf(["hooks", eventName, number, ...within, ...keys]),
    };
  }

  function inGroup(eventName: HookEvent, value: unknown, number: number): Declaration[] {
    const part = partOf(eventName, number, [], { group: value });
    const group = entryAt([part], ["group"], GroupSchema);
    const matcher = EVENTS[eventName].ignoresMatcher ? undefined : (group.matcher ?? undefined);
    const aboutMatcher = (problem: string) =>
      `${placeOf([part], ["group", "matcher"])}: the matcher ${matcher} ${problem}`;
    if (orWarn([], () => matches(matcher ?? null, [])) === undefined) {
      throw new UserError(aboutMatcher("is not a valid regular expression."));
    }
    const why = matcher && whyNeverMatches(eventName, matcher);
    if (why) warnings.push(aboutMatcher(`can never match at ${eventName}. ${why}`));
    return group.hooks.flatMap((hook, index) => {
      const own = partOf(eventName, number, ["hooks", index], { hook });
      const handler = orWarn(warnings, () => entryAt([own], ["hook"], HandlerSchema));
      return handler ? { eventName, matcher, position: `${number}:${index}`, handler } : [];
    });
  }

  function ofEvent(name: string): Declaration[] {
    if (!isEvent(name)) throw new UserError(aboutKey([layer], ["hooks", name], "is not an event, so it is ignored."));
    const groups = entryAt([layer], ["hooks", name], v.array(v.unknown()));
    return groups.flatMap((group, number) => orWarn(warnings, () => inGroup(name, group, number)) ?? []);
  }

  for (const name of layer.lineOf ? Object.keys(layer.values).filter(isEvent) : []) {
    warnings.push(aboutKey([layer], [name], 'must be inside "hooks", so it is ignored.'));
  }
  const events = orWarn(warnings, () => entryAt([layer], ["hooks"], v.optional(tableOf(v.unknown())))) ?? {};
  const names = Object.keys(events).filter((name) => !NOT_EVENTS.includes(name));
  return names.flatMap((name) => orWarn(warnings, () => ofEvent(name)) ?? []);
}
