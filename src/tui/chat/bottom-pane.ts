// Everything under the transcript: the activity rows, then a view, a panel or the composer with its footer.
import { CURSOR_MARKER } from "@earendil-works/pi-tui";
import { VERSION } from "../../host/identity.ts";
import type { Composer } from "../composer/composer.ts";
import type { Panels } from "../panels/panels.ts";
import type { TerminalScreen } from "../screen/screen.ts";
import { hints, justify, plural, truncate, widthOf } from "../text.ts";
import { style } from "../theme.ts";
import type { Viewport } from "../transcript/viewport.ts";
import type { Warnings } from "../ui.ts";
import { type Progress, renderActivity } from "./activity.ts";
import type { Sessions } from "./sessions.ts";

interface BottomPane {
  screen: TerminalScreen;
  sessions: Sessions;
  composer: Composer;
  viewport: Viewport;
  panels: Panels;
  warnings: Warnings;
  snapshot: Progress | undefined;
  statusLine(width: number): string;
  sendsIdeContext: boolean;
}

function hint({ screen, sessions, composer, viewport }: BottomPane): string {
  const { keymap, flashMessage } = screen;
  if (flashMessage) return style.bold(flashMessage.text);
  if (keymap.pendingChord) return hints([keymap.pendingChord.replace("-", "+"), "…"]);
  if (composer.footer.hint) return composer.footer.hint;
  if (!composer.isEmpty) {
    const submit = keymap.label("composer", "submit");
    const queue = keymap.label("composer", "queue");
    return sessions.current.busy ? hints([submit, "steer"], [queue, "queue"]) : "";
  }
  if (sessions.side) {
    const other = sessions.showsSide ? "main thread" : "side conversation";
    return hints(
      [keymap.label("global", "toggle_side_conversation"), other],
      [sessions.showsSide ? "ctrl+c" : "", "close"],
    );
  }
  if (viewport.showsDetail) return hints([keymap.label("global", "open_transcript"), "hide detail"]);
  if (!viewport.isAtEnd) return hints(["enter/esc", "latest"], [keymap.label("global", "find_transcript"), "find"]);
  return screen.isFullScreen ? hints([keymap.label("composer", "toggle_shortcuts"), "for shortcuts"]) : "";
}

function footer(pane: BottomPane, width: number): string[] {
  const { sessions, composer, viewport, warnings, statusLine } = pane;
  const modes = [
    pane.sendsIdeContext && style.mode("IDE context"),
    composer.footer.mode,
    sessions.showsSide && style.mode("Side conversation"),
    sessions.current.thread.mode === "plan" && style.mode("Plan mode"),
  ]
    .filter(Boolean)
    .join("  ");
  const status = statusLine(width - 4 - (modes ? widthOf(modes) + 2 : 0));
  const unseen = style.warning(`⚠ ${plural(warnings.unseen, "warning")}`) + style.dim(" · f2 to view · ");
  const left = hint(pane);
  const right = (warnings.unseen > 0 ? unseen : "") + style.dim(`codEx ${VERSION}`);
  const hasRoom = widthOf(left) + widthOf(right) + 6 <= width;
  return [
    justify(`  ${status}`, modes, width - 2),
    ...(viewport.mode?.render(width) ?? [justify(`  ${left}`, hasRoom ? right : "", width - 2)]),
  ];
}

function composerWithFooter(pane: BottomPane, width: number, height: number): string[] {
  const rows = footer(pane, width).slice(0, Math.max(0, height - 3));
  const draft = pane.composer.render(width, height - rows.length);
  return [...(pane.viewport.mode ? draft.map((row) => row.replace(CURSOR_MARKER, "")) : draft), ...rows];
}

function inputRows(pane: BottomPane, width: number, height: number): string[] {
  const { screen, panels, composer, sessions, snapshot } = pane;
  if (screen.view) return screen.draw(screen.view, width, height);
  const panel = panels.current;
  if (!panel || pane.viewport.mode) {
    const { keymap, settings } = screen;
    const activity = renderActivity(sessions.current, width, { keymap, isAnimated: settings.animations, snapshot });
    const shown = activity.length > 0 && height > activity.length + 6 ? [...activity, ""] : [];
    return [...shown, ...composerWithFooter(pane, width, height - shown.length)];
  }
  const origin = panel.threadId === sessions.current.thread.id ? [] : [style.mode("  From the other conversation")];
  if (panels.hasFocus || composer.isEmpty) {
    const rows = screen.draw(panel.view, width, height - origin.length);
    // The panel's last row, its hints, stays blank until it has the focus.
    return [...origin, ...(panels.hasFocus ? rows : rows.with(-1, ""))];
  }
  const draft = composer.render(width, Math.min(8, height));
  const keys = hints(
    [screen.keymap.label("chat", "prompt_stack_back"), "answer this"],
    ["enter", "send your draft first"],
  );
  const above = screen
    .draw(panel.view, width, Math.max(1, height - draft.length - origin.length))
    .with(-1, `  ${keys}`);
  return [...origin, ...above.map((row) => row.replace(CURSOR_MARKER, "")), ...draft];
}

export function renderBottomPane(pane: BottomPane, width: number): string[] {
  const { screen, viewport } = pane;
  const label = " ↓ Back to bottom · esc ";
  const isScrolledUp = !viewport.isAtEnd && !screen.view && !viewport.mode && !pane.panels.current;
  const backLink = isScrolledUp
    ? [" ".repeat(Math.max(0, (width - label.length) >> 1)) + style.surface(style.accent(label))]
    : [];
  const rows = [...backLink, ...inputRows(pane, width, Math.max(1, screen.height - 1 - backLink.length))];
  return rows.slice(-screen.height).map((row) => truncate(row, width));
}
