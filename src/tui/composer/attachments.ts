// A long paste or an image stands in the draft as one private-use character, which is drawn as its label.
// That character is moved, cut and restored as a whole, and no typed text can be mistaken for it.
import type { UserInput } from "../../protocol/items.ts";

const FIRST_MARK = 0x108000;
const MARKS = /[\u{108000}-\u{10ffff}]/gu;
const LONG_PASTE = 1000;

export class Attachments {
  private readonly byMark = new Map<string, UserInput>();

  attach(part: UserInput): string {
    const mark = String.fromCodePoint(FIRST_MARK + this.byMark.size);
    this.byMark.set(mark, part);
    return mark;
  }

  /** What a paste puts in the draft. */
  fold(text: string): string {
    const isLong = text[Symbol.iterator]().drop(LONG_PASTE).next().done === false;
    return isLong ? this.attach({ type: "text", text }) : text;
  }

  /** The label of each placeholder character. Images are numbered as the model will see them. */
  labels(draft: string): Map<string, string> {
    const counts = new Map<string, number>();
    return new Map(
      this.within(draft).map(([mark, part]) => {
        const name = part.type === "text" ? `[Pasted Content ${part.text.length} chars]` : "image";
        const count = (counts.get(name) ?? 0) + 1;
        counts.set(name, count);
        return [mark, part.type !== "text" ? `[Image #${count}]` : count > 1 ? `${name} #${count}` : name];
      }),
    );
  }

  /** The draft with its pastes written out, and its images' labels. */
  expand(draft: string): string {
    const labels = this.labels(draft);
    return draft.replace(MARKS, (mark) => {
      const part = this.byMark.get(mark);
      return part?.type === "text" ? part.text : (labels.get(mark) ?? mark);
    });
  }

  toInput(draft: string): UserInput[] {
    const text = this.expand(draft)
      .replace(/^\s*\n/, "")
      .trimEnd();
    const images = this.within(draft).flatMap(([, part]) => (part.type === "text" ? [] : part));
    return text ? [...images, { type: "text", text }] : images;
  }

  /** The reverse of `toInput`. An image that the text does not name goes in front. */
  toDraft(input: UserInput[], { dropUnnamed = false } = {}): string {
    let draft = input.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
    let unnamed = "";
    for (const [index, image] of input.filter(({ type }) => type !== "text").entries()) {
      const label = `[Image #${index + 1}]`;
      const mark = this.attach(image);
      if (draft.includes(label)) draft = draft.replaceAll(label, mark);
      else if (!dropUnnamed) unnamed += `${mark} `;
    }
    return unnamed + draft;
  }

  private within(draft: string): [string, UserInput][] {
    return [...new Set(draft.match(MARKS))].flatMap((mark): [string, UserInput][] => {
      const part = this.byMark.get(mark);
      return part ? [[mark, part]] : [];
    });
  }
}
