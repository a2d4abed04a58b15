// The chat's implementation of the `Ui` that slash commands are given.
import type { Composer } from "../composer/composer.ts";
import type { TerminalScreen } from "../screen/screen.ts";
import type { Status } from "../status/items.ts";
import { statusLine } from "../status/line.ts";
import { truncate } from "../text.ts";
import type { Scrollback } from "../transcript/scrollback.ts";
import type { Viewport } from "../transcript/viewport.ts";
import type { Ui } from "../ui.ts";
import type { Sessions } from "./sessions.ts";

interface UiParts extends Pick<Ui, "show" | "warnings" | "ide" | "submitText"> {
  screen: TerminalScreen;
  sessions: Sessions;
  composer: Composer;
  viewport: Viewport;
  scrollback: Scrollback;
  status(): Status;
}

export function createUi({
  screen,
  sessions,
  composer,
  viewport,
  scrollback,
  status,
  show,
  warnings,
  ide,
  submitText,
}: UiParts): Ui {
  const { agent, servers, keymap, settings, quit } = screen;
  return {
    agent,
    servers,
    keymap,
    settings,
    quit,
    warnings,
    ide,
    submitText,
    recappedTurns: new Map(),
    get config() {
      return sessions.main.thread.config;
    },
    get newThreadConfig() {
      return screen.newThreadConfig;
    },
    get thread() {
      return sessions.current.thread;
    },
    set thread(thread) {
      sessions.findOrCurrent(thread.id).thread = thread;
      screen.redraw();
    },
    get busy() {
      return sessions.current.busy;
    },
    get isLight() {
      return screen.isLight;
    },
    show,
    redraw: () => screen.redraw(),
    flash: (text) => screen.flash(text),
    copyToClipboard: (text) => screen.copyToClipboard(text),
    releaseTerminal: (use) => screen.releaseTerminal(use),
    configure: (change) => screen.configure(change),
    transcript: {
      items: () => sessions.current.transcript.items(),
      reload: () => sessions.current.reload(),
      highlight(itemId) {
        if (itemId) sessions.current.transcript.setHidden(false);
        viewport.mark(sessions.current.transcript.cells.find(({ entry }) => "id" in entry && entry.id === itemId));
        if (!itemId) viewport.toEnd();
        screen.redraw();
      },
    },
    statusLine: (items, width) => statusLine(items, status(), settings.status_line_use_colors, width),
    notice: (text, kind) => sessions.current.notice(text, kind),
    warnOnce(texts) {
      for (const text of texts) if (!warnings.all.includes(text)) sessions.current.notice(text, "warning");
    },
    print(render) {
      sessions.current.transcript.add({
        type: "printed",
        render: (width) => render(width).map((row) => truncate(row, width)),
      });
      screen.redraw();
    },
    switchTo: (thread, { isJoined, clear } = {}) =>
      sessions.switchTo(thread, (before) => {
        if (isJoined !== undefined)
          screen.newThreadConfig = isJoined ? (screen.newThreadConfig ?? before.config) : undefined;
        if (clear) screen.display.clear();
        else scrollback.keep();
      }),
    openSide: () => sessions.openSide(),
    submit: (input) => sessions.current.submit(input),
    setDraft(input) {
      composer.setDraft(input);
      screen.redraw();
    },
  };
}
