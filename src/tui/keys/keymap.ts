// Says which action a key is. Every view asks here, so `[tui.keymap]` and /keymap reach all of them.
import { hints } from "../text.ts";
import type { Action, Context } from "./actions.ts";
import { type Binding, type KeymapConfig, resolveBindings } from "./bindings.ts";
import { strokeOf } from "./stroke.ts";

/** Marks a whole chord in the stream of keys. It starts with a control character, so nothing takes it for text. */
const CHORD = "\0chord ";
const ARROWS: Record<string, string> = { up: "↑", down: "↓", left: "←", right: "→" };

export class Keymap {
  bindings: Binding[] = [];
  warnings: string[] = [];
  /** The first stroke of a chord, while the second is awaited. */
  pendingChord: string | undefined;

  constructor(config: KeymapConfig = {}) {
    this.load(config);
  }

  load(config: KeymapConfig): void {
    Object.assign(this, resolveBindings(config));
  }

  /** `chord` means that the key begins one: the caller takes the key and does nothing. */
  action<C extends Context>(context: C, data: string): Action<C> | "chord" | undefined {
    const stroke = data.startsWith(CHORD) ? data.slice(CHORD.length) : strokeOf(data);
    if (!stroke) return undefined;
    const own = this.bindings.filter((binding) => binding.context === context);
    const bound = own.find(({ keys }) => keys.includes(stroke));
    if (bound) return bound.action as Action<C>;
    if (!own.some(({ keys }) => keys.some((key) => key.startsWith(`${stroke} `)))) return undefined;
    this.pendingChord = stroke;
    return "chord";
  }

  /** Turns a chord's second stroke into the whole chord. Every key passes through here once, before any view. */
  joinChord(data: string): string {
    const stroke = this.pendingChord && strokeOf(data);
    if (!stroke) return data;
    const chord = `${CHORD}${this.pendingChord} ${stroke}`;
    this.pendingChord = undefined;
    return stroke === "ctrl-c" ? data : chord;
  }

  /** The hints of a list's accept and cancel keys, with any others between them. */
  listHints(accept: string, cancel: string, ...others: [key: string, does: string][]): string {
    return hints([this.label("list", "accept"), accept], ...others, [this.label("list", "cancel"), cancel]);
  }

  /** An action's first key as hints spell it, such as `ctrl+t`; empty if it has none. */
  label<C extends Context>(context: C, action: Action<C>): string {
    const key = this.bindings.find((binding) => binding.context === context && binding.action === action)?.keys[0];
    return (key ?? "")
      .replace(/(ctrl|alt|shift|super)-/g, "$1+")
      .replace(/(?<!-)\b(up|down|left|right)\b/g, (name) => ARROWS[name] ?? name);
  }
}
