// One line of text to type: alone in place of the composer, or as a part of another view.
import { CURSOR_MARKER, Input } from "@earendil-works/pi-tui";
import { asPaste, pastedText } from "../keys/stroke.ts";
import { band, clean, fit, hang, hints, indent, wrap } from "../text.ts";
import { style } from "../theme.ts";
import type { Screen } from "../ui.ts";

export class TextField {
  private readonly input: Input;

  constructor(private readonly options: { placeholder?: string; initial?: string; secret?: boolean } = {}) {
    this.input = new Input({ prompt: "", placeholder: options.placeholder, placeholderStyle: style.dim });
    this.input.focused = true;
    this.input.setValue(clean(options.initial ?? "").replaceAll("\n", " "));
  }

  get value(): string {
    return this.input.getValue();
  }

  handleInput(data: string): void {
    const pasted = pastedText(data);
    this.input.handleInput(pasted === undefined ? data : asPaste(clean(pasted).replaceAll("\n", " ")));
  }

  render(width: number): string {
    if (this.options.secret && this.value) return fit("•".repeat(this.value.length), width - 1) + CURSOR_MARKER;
    return this.input.render(Math.max(2, width))[0] ?? "";
  }
}

export interface TextQuestion {
  title: string;
  subtitle?: string;
  placeholder?: string;
  initial?: string;
  /** Shown as dots. */
  secret?: boolean;
}

/** Resolves to the text without the space around it, which may leave nothing. */
export function askText(screen: Screen, question: TextQuestion, signal?: AbortSignal): Promise<string | undefined> {
  const { keymap } = screen;
  const field = new TextField(question);
  return screen.show<string>(
    (close) => ({
      handleInput(data) {
        const action = keymap.action("list", data);
        if (action === "accept") close(field.value.trim());
        else if (action === "cancel") close();
        else field.handleInput(data);
      },
      render(width) {
        const heading = wrap(style.bold(clean(question.title)), width - 4);
        if (question.subtitle) heading.push(...wrap(style.dim(clean(question.subtitle)), width - 4));
        const rows = ["", ...indent(heading, "  "), "", style.bold("› ") + field.render(width - 4), ""];
        const keys = hints([keymap.label("list", "accept"), "confirm"], [keymap.label("list", "cancel"), "back"]);
        return [...band(rows, width), ...hang("  ", keys, width)];
      },
    }),
    signal,
  );
}
