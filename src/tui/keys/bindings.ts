// Lays `[tui.keymap]` over the defaults. Nothing in it can stop start-up: what is wrong is named, and left out.
import { type Context, DEFAULT_KEYS, FIXED_KEYS, MAIN_SCREEN, UNSUPPORTED_ACTIONS, VIM_NORMAL } from "./actions.ts";
import { parseBinding } from "./stroke.ts";

export type KeymapConfig = Record<string, unknown>;

export interface Binding {
  context: Context;
  action: string;
  keys: string[];
  isCustom: boolean;
}

export const nameOf = ({ context, action }: Binding): string => `${context}.${action}`;

const DEFAULTS = Object.entries(DEFAULT_KEYS).flatMap(([context, actions]) =>
  Object.entries<string[]>(actions).map(
    ([action, keys]): Binding => ({ context: context as Context, action, keys, isCustom: false }),
  ),
);

function areActiveTogether(a: Context, b: Context): boolean {
  return a === b || [MAIN_SCREEN, VIM_NORMAL].some((group) => group.includes(a) && group.includes(b));
}

const overlap = (a: string, b: string): boolean => a === b || a.startsWith(`${b} `) || b.startsWith(`${a} `);

export function conflictOf(binding: Binding, key: string, all: Binding[]): string | undefined {
  const name = nameOf(binding);
  if (MAIN_SCREEN.includes(binding.context)) {
    if (FIXED_KEYS.some((fixed) => overlap(key, fixed))) return `${key} has a fixed meaning`;
    if (/^(shift-)?(\S|space|minus)( |$)/.test(key) && name !== "composer.toggle_shortcuts" && key !== "shift-space") {
      return `${key} is needed for typing`;
    }
  }
  const holder = all.find((other) => {
    if (nameOf(other) === name || !areActiveTogether(other.context, binding.context)) return false;
    if (key === "enter" && [name, nameOf(other)].includes("editor.insert_newline")) return false;
    return other.keys.some((taken) => overlap(key, taken));
  });
  return holder && `${key} is taken by ${nameOf(holder)}`;
}

function readCustom(config: KeymapConfig, warn: (name: string, why: string) => void): Map<string, string[]> {
  const custom = new Map<string, string[]>();
  for (const [context, table] of Object.entries(config)) {
    if (typeof table !== "object" || table === null) warn(context, "it is not a table");
    else {
      for (const [action, value] of Object.entries(table)) {
        const written = `${context}.${action}`;
        // The composer's actions may also be set under `global`.
        const name = context === "global" && action in DEFAULT_KEYS.composer ? `composer.${action}` : written;
        const keys = [value].flat().map((key) => (typeof key === "string" && parseBinding(key)) || "");
        if (UNSUPPORTED_ACTIONS.test(name) || (name !== written && custom.has(name))) continue;
        if (!DEFAULTS.some((binding) => nameOf(binding) === name)) warn(written, "there is no such action");
        else if (keys.includes("")) warn(written, `${JSON.stringify(value)} is not a key such as "ctrl-g"`);
        else custom.set(name, [...new Set(keys)]);
      }
    }
  }
  return custom;
}

export function resolveBindings(config: KeymapConfig): { bindings: Binding[]; warnings: string[] } {
  const warnings: string[] = [];
  const warn = (name: string, why: string) => warnings.push(`tui.keymap.${name} is ignored: ${why}.`);
  const custom = readCustom(config, warn);
  // An action that goes back to its default keys can cause another clash, so each pass settles one.
  for (;;) {
    const bindings = DEFAULTS.map((binding) => {
      const keys = custom.get(nameOf(binding));
      return keys ? { ...binding, keys, isCustom: true } : binding;
    });
    const [conflict] = bindings
      .filter(({ isCustom }) => isCustom)
      .flatMap((binding) =>
        binding.keys.map((key) => ({ name: nameOf(binding), why: conflictOf(binding, key, bindings) })),
      )
      .filter(({ why }) => why);
    if (!conflict?.why) return { bindings, warnings };
    warn(conflict.name, conflict.why);
    custom.delete(conflict.name);
  }
}
