// /config: one view of the preferences, which stays open beneath the menus that it leads to.
import { messageOf } from "../../host/errors.ts";
import { typedText } from "../keys/stroke.ts";
import { dialog, headingRows, indent, oneLine, pad, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import type { Ui, View } from "../ui.ts";
import { clampIndex, firstShown, listStep } from "../views/list.ts";
import { TextField } from "../views/text-input.ts";
import { type Setting, settingGroups } from "./config-settings.ts";

const LABEL_WIDTH = 21;
const VALUE_WIDTH = 13;

class ConfigView implements View {
  private group = 0;
  private index = 0;
  private first = 0;
  private search: TextField | undefined;
  /** Changes are made one at a time, so that two quick toggles end where they began. */
  private changing: Promise<void> = Promise.resolve();

  constructor(
    private readonly ui: Ui,
    private readonly groups: Record<string, Setting[]>,
    private readonly close: () => void,
  ) {}

  private get shown(): Setting[] {
    const groups = Object.values(this.groups);
    const query = this.search?.value.toLowerCase();
    if (query === undefined) return groups[this.group] ?? [];
    return groups.flat().filter(({ label, description }) => `${label} ${description}`.toLowerCase().includes(query));
  }

  handleInput(data: string): void {
    const typed = typedText(data);
    const action = this.search && typed ? undefined : this.ui.keymap.action("list", data);
    const step = listStep(action, this.shown.length);
    if (action === "accept" || (typed === " " && !this.search)) this.change(this.shown[this.index]);
    else if (step) this.index = clampIndex(this.shown.length, this.index + step);
    else if (action === "cancel" && !this.search) this.close();
    else if (this.changeList(data, action)) this.index = 0;
  }

  render(width: number, height: number): string[] {
    const { shown, search } = this;
    const tabs = Object.keys(this.groups).map((name, at) =>
      at === this.group ? style.accent(`[${name}]`) : style.dim(name),
    );
    const top = search ? [`  / ${search.render(width - 6)}`] : wrapAfter("  ", tabs.join("  "), width);
    const heading = indent(
      headingRows({ title: "Preferences", subtitle: "Each change is saved in config.toml." }, width),
      "  ",
    );
    const count = Math.max(1, height - heading.length - top.length - 6);
    this.first = firstShown(this.first, this.index, count);
    const rows = shown.slice(this.first, this.first + count).map((setting) => {
      const row = pad(setting.label, LABEL_WIDTH) + pad(`${oneLine(setting.value())} `, VALUE_WIDTH);
      const isSelected = setting === shown[this.index];
      return isSelected ? style.accent(`› ${row}${setting.description}`) : `  ${row}${style.dim(setting.description)}`;
    });
    const list = rows.length > 0 ? rows : [style.dim("  No setting matches.")];
    const keys = this.ui.keymap.listHints("change", "back", ["←/→", "group"], ["/", "search"]);
    return dialog([...heading, "", ...top, "", ...list], keys, width);
  }

  /** Handles a key that searches or goes to another group, and tells whether it was one. */
  private changeList(data: string, action: string | undefined): boolean {
    const count = Object.keys(this.groups).length;
    if (action === "cancel") this.search = undefined;
    else if (this.search) this.search.handleInput(data);
    else if (typedText(data) === "/") this.search = new TextField();
    else if (action === "move_right") this.group = (this.group + 1) % count;
    else if (action === "move_left") this.group = (this.group + count - 1) % count;
    else return false;
    return true;
  }

  private change(setting: Setting | undefined): void {
    this.changing = this.changing
      .then(() => setting?.change())
      .catch((error) => this.ui.notice(messageOf(error), "error"))
      .then(() => this.ui.redraw());
  }
}

export async function editPreferences(ui: Ui): Promise<void> {
  const { merged } = await ui.agent.request("config/values", { config: ui.config });
  await ui.show((close) => new ConfigView(ui, settingGroups(ui, merged), close));
}
