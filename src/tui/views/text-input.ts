// One line of text to type: alone in place of the composer, or as a part of another view.
import { CURSOR_MARKER, Input } from "@earendil-works/pi-tui";
import { asPaste, pastedText } from "../keys/stroke.ts";
import { clean, dialog, headingRows, indent, truncate } from "../text.ts";
import { style } from "../theme.ts";
import type { Screen, ViewFactory } from "../ui.ts";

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
    if (this.options.secret && this.value) return truncate("•".repeat(this.value.length), width - 1) + CURSOR_MARKER;
    return this.input.render(Math.max(2, width))[0] ?? "";
  }
}

interface TextQuestion {
  title: string;
  subtitle?: string;
  placeholder?: string;
  initial?: string;
  secret?: boolean;
}

/** Resolves to the text without the space around it, which may leave nothing. */
export function askText(screen: Screen, question: TextQuestion, signal?: AbortSignal): Promise<string | undefined> {
  const { keymap } = screen;
  const field = new TextField(question);
  const view: ViewFactory<string> = (close) => ({
    handleInput(data) {
      const action = keymap.action("list", data);
      if (action === "accept") close(field.value.trim());
      else if (action === "cancel") close();
      else field.handleInput(data);
    },
    render(width) {
      const rows = [...indent(headingRows(question, width), "  "), "", style.bold("› ") + field.render(width - 4)];
      return dialog(rows, keymap.listHints("confirm", "back"), width);
    },
  });
  return screen.show(view, signal);
}
