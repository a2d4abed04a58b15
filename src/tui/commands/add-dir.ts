// /add-dir.
import { UserError } from "../../host/errors.ts";
import { effectiveFrom } from "../settings.ts";
import { shortPath } from "../text.ts";
import type { Ui } from "../ui.ts";
import { unquoted } from "./threads.ts";

export async function addDir(ui: Ui, text: string): Promise<void> {
  const path = unquoted(text);
  if (!path) throw new UserError("Name a folder, as in /add-dir ../library.");
  const { info, folder, isWritable } = await ui.agent.request("thread/addDir", { threadId: ui.thread.id, path });
  ui.thread = info;
  if (isWritable) ui.notice(`The model may now write to ${shortPath(folder)}${effectiveFrom(ui)}`);
  else
    ui.notice(`Added ${shortPath(folder)}, but the present permissions do not let the model write there.`, "warning");
}
