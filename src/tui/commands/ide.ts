// /ide. The choice lasts for this run.
import { UserError } from "../../host/errors.ts";
import { readIdeContext } from "../ide/socket.ts";
import type { Ui } from "../ui.ts";

export async function ide(ui: Ui, text: string): Promise<void> {
  const word = text.toLowerCase() || (ui.ide.isOn ? "off" : "on");
  if (!["on", "off", "status"].includes(word)) throw new UserError("Type /ide, or /ide with on, off or status.");
  const isOn = word === "status" ? ui.ide.isOn : word === "on";
  if (isOn) await readIdeContext(ui.ide.host, ui.thread.cwd);
  ui.ide.isOn = isOn;
  ui.notice(isOn ? "IDE context is on: each message carries your selection and open tabs." : "IDE context is off.");
}
