// The model's own questions. Each is answered with one of its options, a note, or both.
import type { UserAnswers, UserQuestion } from "../../protocol/questions.ts";
import type { Keymap } from "../keys/keymap.ts";
import { pastedText, strokeOf } from "../keys/stroke.ts";
import { clean, hints, withBackground, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import type { View } from "../ui.ts";
import { Menu } from "../views/menu.ts";
import { TextField } from "../views/text-input.ts";

const OTHER = { label: "None of the above", description: "Say more in a note" };

interface Page {
  question: UserQuestion;
  menu: Menu<string>;
  note?: TextField;
  answers?: string[];
}

export class Questions implements View {
  private readonly pages: Page[];
  private index = 0;

  /** Closes without answers when the person would rather interrupt the turn. */
  constructor(
    private readonly keymap: Keymap,
    questions: UserQuestion[],
    private readonly close: (answers?: UserAnswers) => void,
  ) {
    this.pages = questions.map((question) => {
      const choices = [...question.options, OTHER].map((option) => ({ ...option, value: option.label }));
      return { question, menu: new Menu(keymap, { title: "", choices }, (label) => this.answer(label)) };
    });
  }

  handleInput(data: string): void {
    const { keymap, pages } = this;
    const page = pages[this.index];
    if (!page) return;
    const stroke = strokeOf(data);
    const action = keymap.action("list", data);
    if (keymap.action("chat", data) === "skip_question") this.advance([]);
    else if (page.note && (stroke === "tab" || action === "cancel")) page.note = undefined;
    else if (page.note && !/^(enter|up|down)$/.test(stroke ?? "")) page.note.handleInput(data);
    else if (stroke === "tab" || pastedText(data)) {
      page.note = new TextField({ placeholder: "Add a note", initial: pastedText(data) });
    } else if (action === "move_left") this.index = (this.index + pages.length - 1) % pages.length;
    else if (action === "move_right") this.index = (this.index + 1) % pages.length;
    else page.menu.handleInput(data);
  }

  /** A digit moves on at once, so that several questions can be answered in a row. */
  classifyKey(data: string): "other" | "nothing" {
    const page = this.pages[this.index];
    const turnsPage = /^move_(left|right)$/.test(this.keymap.action("list", data) ?? "");
    return turnsPage || page?.note || pastedText(data) || page?.menu.classifyKey(data) !== "nothing"
      ? "other"
      : "nothing";
  }

  render(width: number, height: number): string[] {
    const { pages, index } = this;
    const page = pages[index];
    if (!page) return [];
    const open = pages.filter(({ answers }) => !answers).length;
    const isLast = open === (page.answers ? 0 : 1);
    const progress = `Question ${index + 1}/${pages.length}${open > 0 ? ` (${open} unanswered)` : ""}`;
    const heading = [
      ...wrapAfter("  ", style.dim(`${progress} · ${clean(page.question.header)}`), width - 2),
      ...wrapAfter("  ", style.bold(clean(page.question.question)), width - 2),
    ];
    const note = page.note ? ["", `  ${style.dim("Note:")} ${page.note.render(width - 10)}`] : [];
    const keys = hints(
      ["enter", isLast && pages.length > 1 ? "submit all" : "answer"],
      ["tab", page.note ? "drop the note" : "add a note"],
      [pages.length > 1 && !page.note ? "←/→" : "", "question"],
      [page.note ? "" : "esc", "interrupt"],
    );
    const footer = wrapAfter("  ", keys, width);
    const choices = page.menu.renderChoices(width, height - heading.length - note.length - footer.length - 3);
    return [...withBackground(["", ...heading, "", ...choices, ...note, ""], width), ...footer];
  }

  private answer(label: string | undefined): void {
    const note = this.pages[this.index]?.note?.value.trim();
    if (label === undefined) this.close();
    else this.advance(note ? [label, `user_note: ${note}`] : [label]);
  }

  private advance(answers: string[]): void {
    const { pages } = this;
    Object.assign(pages[this.index] ?? {}, { answers });
    const later = pages.findIndex((page, index) => index > this.index && !page.answers);
    const next = later >= 0 ? later : pages.findIndex((page) => !page.answers);
    if (next >= 0) this.index = next;
    else this.close(Object.fromEntries(pages.map((page) => [page.question.id, { answers: page.answers ?? [] }])));
  }
}
