// /plan, /side and /raw.
import { UserError } from "../../host/errors.ts";
import type { UserInput } from "../../protocol/items.ts";
import { setMode } from "../thread-modes.ts";
import type { Ui } from "../ui.ts";

export async function plan(ui: Ui, text: string, input: UserInput[]): Promise<void> {
  await setMode(ui, "plan");
  if (text) ui.submit(input);
}

export async function side(ui: Ui, text: string, input: UserInput[]): Promise<void> {
  await ui.openSide();
  if (text) ui.submit(input);
}

export function raw(ui: Ui, text: string): void {
  if (!/^(on|off|)$/.test(text)) throw new UserError("/raw takes on, off or nothing.");
  const isOn = text ? text === "on" : !ui.settings.raw_output_mode;
  ui.configure({ raw_output_mode: isOn });
  ui.flash(isOn ? "raw output: text shows as it was written" : "raw output is off");
}
