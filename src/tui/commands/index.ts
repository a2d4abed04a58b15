// The slash commands, in the order of the popup.
import type { SlashCommand } from "../ui.ts";

export const COMMANDS: Record<string, SlashCommand> = {
  exit: { description: "Leave codEx", inSide: true, run: (ui) => ui.quit() },
  quit: { description: "Leave codEx", inSide: true, run: (ui) => ui.quit() },
};
