// Ways of moving about the transcript with the keys: find, open a tool's cell, and select rows to copy.

import { strokeOf } from "../keys/stroke.ts";
import { hints, plural, selectedRow, widthOf } from "../text.ts";
import type { Screen } from "../ui.ts";
import { Find } from "../views/find.ts";
import { clampIndex, listStep } from "../views/list.ts";
import type { Cell, TranscriptEntry } from "./entries.ts";
import type { Transcript } from "./transcript.ts";
import type { Viewport } from "./viewport.ts";

const TOOL_CELLS: TranscriptEntry["type"][] = ["commandExecution", "explored", "fileChange", "mcpToolCall"];

export function leaveMode(viewport: Viewport): void {
  viewport.mode = undefined;
  viewport.mark(undefined);
}

/** Searches backwards, through folded text too. The cell in which the search ends stays unfolded. */
export function find(viewport: Viewport, transcript: Transcript): void {
  let found: Cell | undefined;
  let origin = 0;
  const finder = new Find({
    rows: () => viewport.rows,
    origin: () => origin,
    direction: -1,
    reveal(row) {
      found = transcript.cellAt(row);
      viewport.reveal(row);
    },
    close() {
      if (found) {
        transcript.unfold(found);
        transcript.invalidate(Object.assign(found, { expanded: true }));
      }
      leaveMode(viewport);
    },
  });
  viewport.mode = Object.assign(finder, { needsDetail: true });
  // Unfolding moves the rows, so only now is it known which are in sight.
  viewport.refresh();
  origin = viewport.top + viewport.height;
}

export function pickActivity(screen: Screen, viewport: Viewport, transcript: Transcript): void {
  const cells = transcript.cells.filter(({ entry }) => TOOL_CELLS.includes(entry.type));
  let index = cells.length - 1;
  if (index < 0) {
    screen.flash("no commands or edits yet");
    return;
  }
  const markPicked = () => {
    const cell = cells[index];
    if (cell) transcript.unfold(cell);
    viewport.mark(cell);
  };
  markPicked();
  viewport.mode = {
    mark: (rows) => [...rows],
    render: () => [`  ${hints(["↑", "previous"], ["↓", "next"], ["enter", "details"], ["esc", "back"])}`],
    handleInput(data) {
      const action = screen.keymap.action("list", data);
      const cell = cells[index];
      index = clampIndex(cells.length, index + (listStep(action, 1) ?? 0));
      if (action === "accept" && cell) {
        cell.expanded = !cell.expanded;
        transcript.invalidate(cell);
      }
      markPicked();
      if (action === "cancel" || screen.keymap.action("global", data) === "focus_activity") leaveMode(viewport);
    },
  };
}

export function selectRows(screen: Screen, viewport: Viewport): void {
  viewport.refresh();
  const last = () => Math.max(0, viewport.rows.length - 2);
  let cursor = Math.min(last(), viewport.top + viewport.height - 1);
  let anchor: number | undefined;
  const range = () => [Math.min(cursor, anchor ?? cursor), Math.max(cursor, anchor ?? cursor) + 1] as const;
  viewport.mode = {
    mark(rows, top, count) {
      const [from, to] = range();
      return rows.map((row, at) =>
        at >= Math.max(from, top) && at < Math.min(to, top + count) ? selectedRow(row, widthOf(row) || 1) : row,
      );
    },
    render: () => [`  ${hints(["↑/↓", "move"], ["space", "start here"], ["enter", "copy"], ["esc", "back"])}`],
    handleInput(data) {
      const action = screen.keymap.action("list", data) ?? "";
      cursor = clampIndex(last() + 1, cursor + (listStep(action, viewport.height) ?? 0));
      viewport.reveal(cursor);
      if (strokeOf(data)?.endsWith("space")) anchor = cursor;
      if (action === "accept") {
        const rows = viewport.rows.slice(...range()).map((row) => Bun.stripANSI(row).trimEnd());
        void screen.copyToClipboard(rows.join("\n")).then(() => screen.flash(`copied ${plural(rows.length, "line")}`));
      }
      if (action === "accept" || action === "cancel") leaveMode(viewport);
    },
  };
}
