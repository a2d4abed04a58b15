// Puts what the editor shows before a message. If the editor fails, the message goes without it.
import { messageOf } from "../../host/errors.ts";
import { IDE_CONTEXT_HEADING, REQUEST_MARKER } from "../../protocol/ide-context.ts";
import type { UserInput } from "../../protocol/items.ts";
import { textInput } from "../input.ts";
import type { Ui } from "../ui.ts";
import { type IdeContext, readIdeContext } from "./socket.ts";

const MAX_SELECTION = 40_000;
const MAX_TABS = 20_000;

const cut = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length).toWellFormed()}\n[The rest is left out.]` : text;

function sectionsOf({ activeFile, openTabs }: IdeContext): string[] {
  const { path, selection, activeSelectionContent: selected } = activeFile ?? {};
  const lines = selection && `Lines ${selection.start.line + 1} to ${selection.end.line + 1}:\n`;
  const tabs = openTabs.map((tab) => `- ${tab.label}: ${tab.path}`).join("\n");
  return [
    path && `## Active file: ${cut(path, MAX_TABS)}`,
    selected && `## Active selection of the file:\n${lines ?? ""}${cut(selected, MAX_SELECTION)}`,
    tabs && `## Open tabs:\n${cut(tabs, MAX_TABS)}`,
  ].flatMap((section) => section || []);
}

export async function withIdeContext(ui: Ui, input: UserInput[]): Promise<UserInput[]> {
  try {
    const sections = sectionsOf(await readIdeContext(ui.ide.host, ui.thread.cwd));
    if (sections.length === 0) return input;
    return [...textInput(`${[IDE_CONTEXT_HEADING, ...sections, REQUEST_MARKER].join("\n\n")}\n`), ...input];
  } catch (error) {
    ui.notice(`The message goes without IDE context. ${messageOf(error)}`, "warning");
    return input;
  }
}
