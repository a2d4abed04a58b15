// Everything under the transcript: the activity rows, then a view, a panel or the composer with its footer.
import { CURSOR_MARKER } from "@earendil-works/pi-tui";
import { VERSION } from "../../host/identity.ts";
import { DEFAULT_STATUS_LINE } from "../status/items.ts";
import { fit, hints, plural, spread, widthOf } from "../text.ts";
import { style } from "../theme.ts";
import { renderActivity } from "./activity.ts";
import type { Chat } from "./chat.ts";

function hint(chat: Chat): string {
  const { stage, composer, session, viewport } = chat;
  const { keymap, flashing } = stage;
  if (flashing) return style.bold(flashing.text);
  if (keymap.held) return hints([keymap.held.replace("-", "+"), "…"]);
  if (composer.footer.hint) return composer.footer.hint;
  if (!composer.isEmpty) {
    const submit = keymap.label("composer", "submit");
    const queue = keymap.label("composer", "queue");
    return session.busy ? hints([submit, "steer"], [queue, "queue"]) : "";
  }
  if (chat.sessions.side) {
    const other = chat.sessions.isAside ? "main thread" : "side conversation";
    return hints(
      [keymap.label("global", "toggle_side_conversation"), other],
      [chat.sessions.isAside ? "ctrl+c" : "", "close"],
    );
  }
  if (chat.showsDetail) return hints([keymap.label("global", "open_transcript"), "hide detail"]);
  if (!viewport.isAtEnd) return hints(["enter/esc", "latest"], [keymap.label("global", "find_transcript"), "find"]);
  return stage.isFullScreen ? hints([keymap.label("composer", "toggle_shortcuts"), "for shortcuts"]) : "";
}

function footer(chat: Chat, width: number): string[] {
  const { stage, session, unseenWarnings } = chat;
  const modes = [
    chat.composer.footer.mode,
    chat.sessions.isAside && style.mode("Side conversation"),
    session.thread.mode === "plan" && style.mode("Plan mode"),
  ];
  const status = chat.ui.statusLine(stage.settings.status_line ?? DEFAULT_STATUS_LINE);
  const warnings =
    unseenWarnings > 0 && `${style.warning(`⚠ ${plural(unseenWarnings, "warning")}`)}${style.dim(" · f2 to view · ")}`;
  const left = hint(chat);
  const right = `${warnings || ""}${style.dim(`codEx ${VERSION}`)}`;
  const hasRoom = widthOf(left) + widthOf(right) + 6 <= width;
  return [
    spread(`  ${status}`, modes.filter(Boolean).join("  "), width - 2),
    ...(chat.viewport.mode?.render(width) ?? [spread(`  ${left}`, hasRoom ? right : "", width - 2)]),
  ];
}

function composerWithFooter(chat: Chat, width: number, height: number): string[] {
  const rows = footer(chat, width).slice(0, Math.max(0, height - 3));
  const draft = chat.composer.render(width, height - rows.length);
  return [...(chat.viewport.mode ? draft.map((row) => row.replace(CURSOR_MARKER, "")) : draft), ...rows];
}

function inputRows(chat: Chat, width: number, height: number): string[] {
  const { stage, panels, composer, session, snapshot } = chat;
  if (stage.view) return stage.draw(stage.view, width, height);
  const panel = panels.current;
  if (!panel || chat.viewport.mode) {
    const { keymap, settings } = stage;
    const activity = renderActivity(session, width, { keymap, isAnimated: settings.animations, snapshot });
    const shown = activity.length > 0 && height > activity.length + 6 ? [...activity, ""] : [];
    return [...shown, ...composerWithFooter(chat, width, height - shown.length)];
  }
  const origin = panel.threadId === session.thread.id ? [] : [style.mode("  From the other conversation")];
  if (panels.hasKeys || composer.isEmpty) {
    const rows = stage.draw(panel.view, width, height - origin.length);
    // Its hints come when its keys do.
    return [...origin, ...(panels.hasKeys ? rows : rows.with(-1, ""))];
  }
  const draft = composer.render(width, Math.min(8, height));
  const keys = hints(
    [stage.keymap.label("chat", "prompt_stack_back"), "answer this"],
    ["enter", "send your draft first"],
  );
  const above = stage.draw(panel.view, width, Math.max(1, height - draft.length - origin.length)).with(-1, `  ${keys}`);
  return [...origin, ...above.map((row) => row.replace(CURSOR_MARKER, "")), ...draft];
}

export function renderBottom(chat: Chat, width: number): string[] {
  const { stage, viewport } = chat;
  const label = "↓ Back to bottom · esc";
  const isAway = !viewport.isAtEnd && !stage.view && !viewport.mode && !chat.panels.current;
  const away = isAway ? [" ".repeat(Math.max(0, (width - label.length) >> 1)) + style.accent(label)] : [];
  const rows = [...away, ...inputRows(chat, width, Math.max(1, stage.height - 1 - away.length))];
  return rows.slice(-stage.height).map((row) => fit(row, width));
}
