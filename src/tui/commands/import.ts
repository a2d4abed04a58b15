// /import. Nothing is written until the person has seen the preview and said yes.
import type { ImportChoice, ImportEntry, ImportKind } from "../../protocol/import.ts";
import { reconfigure } from "../settings.ts";
import { clean, oneLine, plural, shortPath, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import type { Ui } from "../ui.ts";
import { chooseMany } from "../views/checklist.ts";
import { choose } from "../views/menu.ts";
import { showPager } from "../views/pager.ts";

const NOUNS: Record<ImportKind, string> = {
  AGENTS_MD: "instruction file",
  CONFIG: "variable",
  MCP_SERVER_CONFIG: "MCP server",
  HOOKS: "hook event",
  SKILLS: "skill",
  COMMANDS: "command",
  SUBAGENTS: "agent",
  SESSIONS: "session",
  PLUGINS: "plugin",
  MEMORY: "memory file",
};

const groupName = ({ cwd, itemType }: ImportEntry): string => `${cwd ? "The project's" : "Your"} ${NOUNS[itemType]}s`;
const nameOf = ({ name, session }: ImportEntry): string => oneLine(session?.title ?? name);

function counted(entries: ImportEntry[]): string {
  const kinds = Map.groupBy(entries, ({ itemType }) => itemType);
  return [...kinds].map(([kind, { length }]) => plural(length, NOUNS[kind])).join(", ");
}

function summaryRows(entries: ImportEntry[], warnings: string[], width: number): string[] {
  const scopes = Map.groupBy(entries, ({ cwd }) => (cwd ? "Into this project" : "Into your setup"));
  const lines = [...scopes].map(([scope, own]) => `${style.bold(`${scope}:`)} ${counted(own)}`);
  if (warnings.length > 0)
    lines.push(`${style.bold("Left out:")} ${plural(warnings.length, "thing")}, which the details name`);
  return lines.flatMap((line) => wrapAfter("", line, width, "  "));
}

function detailRows(entries: ImportEntry[], warnings: string[], width: number): string[] {
  const describe = (entry: ImportEntry) =>
    `${nameOf(entry)}${entry.address ? ` (${oneLine(entry.address)})` : ""} ${style.dim(oneLine(entry.session ? `in ${shortPath(entry.session.cwd)}` : `→ ${shortPath(entry.target)}`))}`;
  const sections = [...Map.groupBy(entries, groupName)].map(([name, own]) => ({ name, lines: own.map(describe) }));
  return [...sections, { name: "Left out", lines: warnings.map(clean) }].flatMap(({ name, lines }) =>
    lines.length > 0 ? [style.bold(name), ...lines.flatMap((line) => wrapAfter("  ", line, width)), ""] : [],
  );
}

/** Resolves to the entries that the person has agreed to, or to none. */
async function review(ui: Ui, found: ImportEntry[], warnings: string[]): Promise<ImportEntry[]> {
  const groups = [...Map.groupBy(found, groupName)];
  const items = Object.fromEntries(groups.map(([name, own]) => [name, { description: own.map(nameOf).join(", ") }]));
  let checked = Object.keys(items);
  for (;;) {
    const entries = found.filter((entry) => checked.includes(groupName(entry)));
    const answer = await choose(ui, {
      title: "Import from Claude Code",
      subtitle: "Nothing of yours is overwritten, and Claude Code's files stay as they are.",
      body: (width, room) => summaryRows(entries, warnings, width).slice(0, room),
      choices: ["Import", "Show the details", "Choose what to import", "Cancel"].map((label) => ({
        label,
        value: label,
      })),
    });
    if (answer === "Show the details")
      await showPager(ui, { title: "Import", rows: (width) => detailRows(entries, warnings, width) });
    else if (answer === "Choose what to import")
      checked = (await chooseMany(ui, { title: "What to import", items, checked })) ?? checked;
    else return answer === "Import" ? entries : [];
  }
}

function choiceOf(group: ImportEntry[]): ImportChoice {
  const { itemType, cwd } = group[0] as ImportEntry;
  return { itemType, cwd, names: group.map(({ name }) => name) };
}

export async function importFromClaudeCode(ui: Ui): Promise<void> {
  const { entries, warnings } = await ui.agent.request("import/preview", { includeHome: true, cwds: [ui.thread.cwd] });
  const chosen = entries.length > 0 ? await review(ui, entries, warnings) : [];
  if (entries.length > 0 && chosen.length === 0) return;
  for (const warning of warnings) ui.notice(warning);
  if (entries.length === 0) return ui.notice("There is nothing new to import from Claude Code.");
  ui.flash("importing…");
  const choices = [...Map.groupBy(chosen, groupName).values()].map(choiceOf);
  const { imported, failures } = await ui.agent.request("import/run", { choices });
  for (const { message } of failures) ui.notice(message, "error");
  await reconfigure(ui);
  const has = (kind: ImportKind) => imported.some(({ itemType }) => itemType === kind);
  const sentences = [
    `Imported ${counted(imported) || "nothing"}.`,
    has("HOOKS") && "The hooks run only once you trust them in /hooks.",
    has("SESSIONS") && "/resume lists the sessions.",
  ];
  ui.notice(sentences.filter(Boolean).join(" "));
}
