// A panel arrives unasked, so the next key may be its answer or the first letter of a message: the `p` of "please".
// A character answers only when a pause or Enter follows it. Words go to the draft, with every letter.
import { pastedText, strokeOf, typedText } from "../keys/stroke.ts";
import type { View } from "../ui.ts";

/** A pause of this length is longer than the gap between the letters of a word. */
const WORD_GAP_MS = 400;

export class KeyRouter {
  /** The characters since the last pause. */
  private typed: string[] = [];
  /** The last character, if it answers the panel once the pause comes. */
  private answer: string | undefined;
  private timer: Timer | undefined;

  constructor(
    private readonly view: View,
    private readonly listener: { toDraft(keys: string[]): void; redraw(): void },
  ) {}

  handleInput(data: string): void {
    const { view, typed, answer } = this;
    this.forget();
    if ((typedText(data) ?? pastedText(data)) === undefined) {
      view.handleInput(answer && strokeOf(data) === "enter" ? answer : data);
      return;
    }
    const meaning = view.classifyKey?.(data);
    if (answer || meaning === "nothing") {
      this.listener.toDraft([...typed, data]);
      return;
    }
    this.typed = [...typed, data];
    this.timer = setTimeout(() => this.paused(), WORD_GAP_MS);
    if (meaning === "answer") this.answer = data;
    else view.handleInput(data);
  }

  forget(): void {
    clearTimeout(this.timer);
    this.typed = [];
    this.answer = undefined;
  }

  private paused(): void {
    const { answer } = this;
    this.forget();
    if (answer) this.view.handleInput(answer);
    this.listener.redraw();
  }
}
