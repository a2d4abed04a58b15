// Sends a desktop notification or rings the bell, as the `[tui]` settings allow.
import type { TuiSettings } from "../../protocol/settings.ts";
import { clean } from "../text.ts";
import type { Terminal } from "./terminal.ts";

export type NotificationType = "agent-turn-complete" | "approval-requested" | "plan-mode-prompt";

const LONGEST = 200;

export function notify(terminal: Terminal, settings: TuiSettings, type: NotificationType, text: string): void {
  const { notifications, notification_method: method, notification_condition: condition } = settings;
  if (Array.isArray(notifications) ? !notifications.includes(type) : !notifications) return;
  if (!terminal.isOpen || (condition === "unfocused" && terminal.isFocused)) return;
  const { TERM, TERM_PROGRAM, TMUX } = process.env;
  const hasPopups = !TMUX && /iterm|wezterm|ghostty|kitty|warp/i.test(`${TERM_PROGRAM} ${TERM}`);
  const message = clean(text.trim().slice(0, LONGEST)).replace(/\s+/g, " ");
  // A semicolon would end the field.
  if (method === "osc777") terminal.write(`\x1b]777;notify;codEx;${message.replaceAll(";", ",")}\x07`);
  // The name comes first because some terminals take a leading number for a command.
  else terminal.write(method === "osc9" || (method === "auto" && hasPopups) ? `\x1b]9;codEx: ${message}\x07` : "\x07");
}
