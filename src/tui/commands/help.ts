// /help: the main keys as they are bound now, then every command that the popup lists.
import { shortcutColumns } from "../composer/shortcuts.ts";
import { indent, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import type { Ui } from "../ui.ts";
import { showPager } from "../views/pager.ts";

type Commands = Record<string, { description: string; unlisted?: boolean }>;

/** A command that no group names is listed last, with the settings. */
const GROUPS = {
  "The model": "model fast permissions add-dir plan goal review init side btw mention ide",
  "The thread": "new clear resume fork worktree rename compact rewind undo cd archive delete exit quit",
  "Looking and sharing": "status context usage diff recap ps stop subagents agents pwd warnings copy export raw help",
  Extensions: "mcp skills hooks plugins memories import",
};

function commandRows(commands: Commands, width: number): string[] {
  const listed = Object.keys(commands).filter((name) => !commands[name]?.unlisted);
  const grouped = Object.entries(GROUPS).map(([title, names]) => ({ title, names: names.split(" ") }));
  const rest = listed.filter((name) => !grouped.some(({ names }) => names.includes(name)));
  const column = Math.max(...listed.map((name) => name.length)) + 3;
  return [...grouped, { title: "Settings", names: rest }].flatMap(({ title, names }) => [
    "",
    style.bold(title),
    ...names.flatMap((name) =>
      wrapAfter(style.accent(`/${name}`.padEnd(column)), commands[name]?.description ?? "", width),
    ),
  ]);
}

export async function showHelp(ui: Ui, commands: Commands): Promise<void> {
  const rows = (width: number) =>
    indent([...shortcutColumns(ui.keymap, width), ...commandRows(commands, width - 2)], "  ");
  await showPager(ui, { title: "Keys and commands", rows });
}
