// The slash commands, in the order of the popup.
import type { SlashCommand } from "../ui.ts";

export const COMMANDS: Record<string, SlashCommand> = {
  keymap: {
    description: "Change keyboard shortcuts",
    inSide: true,
    run: async (ui) => (await import("../keys/editor.ts")).editKeymap(ui),
  },
  vim: {
    description: "Turn vim editing on or off",
    inSide: true,
    run: (ui) => ui.configure({ vim_mode_default: !ui.settings.vim_mode_default }),
  },
  rewind: {
    description: "Take back turns, their file changes, or both",
    needsIdle: true,
    run: async (ui) => (await import("../rewind/rewind.ts")).rewind(ui),
  },
  mention: { description: "Mention a file", inSide: true, run: (ui) => ui.setDraft([{ type: "text", text: "@" }]) },
  exit: { description: "Leave codEx", inSide: true, run: (ui) => ui.quit() },
  quit: { description: "Leave codEx", inSide: true, run: (ui) => ui.quit() },
};
