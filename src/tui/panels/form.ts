// An MCP server's form, one field at a time. Nothing is sent until the person has seen all the answers together.
import type { ElicitationAnswer, FormField } from "../../protocol/mcp.ts";
import type { Screen } from "../ui.ts";
import { chooseMany } from "../views/checklist.ts";
import { type Choice, choose } from "../views/menu.ts";
import { askText } from "../views/text-input.ts";

type Content = NonNullable<ElicitationAnswer["content"]>;
/** Null leaves the field out. */
type Value = Content[string] | null;

function optionsOf(field: FormField): Choice<string>[] | undefined {
  const titled = field.oneOf ?? field.items?.anyOf;
  if (titled) return titled.map((option) => ({ value: option.const, label: option.title ?? option.const }));
  return (field.enum ?? field.items?.enum)?.map((value, index) => ({
    value,
    label: field.enumNames?.[index] ?? value,
  }));
}

function problemWith(value: Content[string], field: FormField): string | undefined {
  if (typeof value === "boolean") return undefined;
  const isNumber = typeof value === "number";
  if (isNumber && !Number.isFinite(value)) return "It must be a number.";
  if (field.type === "integer" && !Number.isInteger(value)) return "It must be a whole number.";
  const size = isNumber ? value : [...value].length;
  const unit = isNumber ? "" : Array.isArray(value) ? " choices" : " characters";
  const least = field.minimum ?? field.minLength ?? field.minItems ?? size;
  const most = field.maximum ?? field.maxLength ?? field.maxItems ?? size;
  if (size < least) return `It must be at least ${least}${unit}.`;
  return size > most ? `It must be at most ${most}${unit}.` : undefined;
}

export class Form {
  readonly content: Content = {};

  constructor(
    private readonly screen: Screen,
    readonly fields: Record<string, FormField>,
    private readonly required: string[],
    private readonly withdrawn: AbortSignal,
  ) {
    for (const [name, field] of Object.entries(fields)) {
      if (field.default !== undefined) this.content[name] = field.default as Content[string];
    }
  }

  get missing(): string[] {
    return this.required.filter((name) => name in this.fields && this.content[name] === undefined);
  }

  /** Asks until the answer is valid. Resolves to false if the person backs out. */
  async edit(name: string): Promise<boolean> {
    const field = this.fields[name];
    let problem: string | undefined;
    while (field) {
      const value = await this.ask(name, field, problem);
      if (value === undefined || this.withdrawn.aborted) return false;
      if (value !== null) problem = problemWith(value, field);
      else problem = this.required.includes(name) ? "It cannot be left out." : undefined;
      if (problem) continue;
      if (value === null) delete this.content[name];
      else this.content[name] = value;
      break;
    }
    return true;
  }

  private async ask(name: string, field: FormField, problem: string | undefined): Promise<Value | undefined> {
    const { screen, withdrawn } = this;
    const title = field.title ?? name;
    const subtitle = problem ?? field.description;
    const present = this.content[name];
    const yesOrNo = [true, false].map((value) => ({ value, label: value ? "Yes" : "No" }));
    const options: Choice<Value>[] | undefined = field.type === "boolean" ? yesOrNo : optionsOf(field);
    if (field.type === "array") {
      const items = Object.fromEntries(options?.map(({ value, label }) => [value, { description: label }]) ?? []);
      const checked = Array.isArray(present) ? present : [];
      return chooseMany(screen, { title: `${title} ${problem ?? ""}`, items, checked }, withdrawn);
    }
    if (options) {
      const choices = options.map((option) => ({ ...option, current: option.value === present }));
      return choose(screen, { title, subtitle, choices }, withdrawn);
    }
    const text = await askText(screen, { title, subtitle, initial: present?.toString() }, withdrawn);
    if (!text) return text === undefined ? undefined : null;
    return field.type === "string" ? text : Number(text);
  }
}
