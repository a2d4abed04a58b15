// What a key does on the main screen, when no view has it. A mode or a panel comes first, then the composer.

import type { Composer } from "../composer/composer.ts";
import { textInput, typedFormOf } from "../input.ts";
import type { Action } from "../keys/actions.ts";
import { strokeOf } from "../keys/stroke.ts";
import type { Panels } from "../panels/panels.ts";
import type { TerminalScreen } from "../screen/screen.ts";
import { drawInDetail } from "../transcript/cells.ts";
import { renderOptionsFor } from "../transcript/entries.ts";
import { find, leaveMode, pickActivity, selectRows } from "../transcript/modes.ts";
import type { Viewport } from "../transcript/viewport.ts";
import type { Ui } from "../ui.ts";
import { showPager } from "../views/pager.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { Sessions } from "./sessions.ts";

/** The parts of the chat that a key can act on. */
interface KeyTargets {
  screen: TerminalScreen;
  sessions: Sessions;
  composer: Composer;
  viewport: Viewport;
  panels: Panels;
  dispatcher: Dispatcher;
  ui: Ui;
}

type Handler = (targets: KeyTargets) => unknown;

const ESC_AGAIN_MS = 400;
const QUIT_AGAIN_MS = 1500;

const modes = () => import("../commands/modes.ts");

/** Whether this is a second press. The first shows `hint`, and the second must come while it still shows. */
function isRepeated(screen: TerminalScreen, hint: string, milliseconds: number): boolean {
  const repeated = screen.flashMessage?.text === hint;
  if (repeated) screen.flashMessage = undefined;
  else screen.flash(hint, milliseconds);
  return repeated;
}

function command(name: string): Handler {
  return ({ dispatcher }) => dispatcher.submit({ type: "command", name, args: "", input: [] });
}

async function showDetail({ screen, sessions, viewport }: KeyTargets): Promise<void> {
  if (screen.isFullScreen) {
    viewport.showsDetail = !viewport.showsDetail;
    return;
  }
  const entries = sessions.current.transcript.cells.map(({ entry }) => entry);
  const rows = (width: number) => drawInDetail(entries, renderOptionsFor(screen, sessions.current.thread, width));
  await showPager(screen, { title: "Transcript", rows, startAtEnd: true });
}

async function copy({ screen, sessions }: KeyTargets): Promise<void> {
  if (await screen.display.alternate.copyActiveSelectionToClipboard()) return;
  const reply = sessions.current.transcript.items().findLast((item) => item.type === "agentMessage");
  if (reply) await screen.copyToClipboard(reply.text);
  screen.flash(reply ? "copied the last reply" : "no reply to copy yet");
}

function editQueued({ sessions, composer }: KeyTargets): void {
  const index = sessions.current.queue.findLastIndex((queued) => queued.type === "prompt" || composer.isEmpty);
  const [queued] = index < 0 ? [] : sessions.current.queue.splice(index, 1);
  if (queued) composer.restore(queued.type === "prompt" ? queued.input : textInput(typedFormOf(queued)));
}

const ACTIONS: Partial<Record<Action<"global"> | Action<"chat"> | "chord", Handler>> = {
  open_transcript: showDetail,
  find_transcript: ({ viewport, sessions }) => find(viewport, sessions.current.transcript),
  focus_activity: ({ screen, viewport, sessions }) => pickActivity(screen, viewport, sessions.current.transcript),
  copy,
  clear_terminal({ sessions, viewport, screen }) {
    sessions.current.transcript.setHidden(true);
    viewport.toEnd();
    screen.display.clear();
  },
  toggle_vim_mode: command("vim"),
  toggle_fast_mode: command("fast"),
  toggle_raw_output: command("raw"),
  toggle_side_conversation: (targets) =>
    targets.sessions.side ? targets.sessions.toggleSide() : command("side")(targets),
  open_presets: command("presets"),
  interrupt_turn: ({ sessions }) => sessions.current.interrupt(),
  decrease_reasoning_effort: async ({ ui }) => (await modes()).stepEffort(ui, -1),
  increase_reasoning_effort: async ({ ui }) => (await modes()).stepEffort(ui, 1),
  previous_permission_mode: async ({ ui }) => (await modes()).togglePermissions(ui),
  next_permission_mode: async ({ ui }) => (await modes()).togglePermissions(ui),
  edit_queued_message: editQueued,
  prompt_stack_back: ({ panels }) => panels.focus(),
};

const FIXED_HANDLERS: Record<string, Handler> = {
  esc({ screen, sessions, viewport }) {
    if (!sessions.current.busy || !viewport.isAtEnd) viewport.toEnd();
    if (sessions.current.busy && isRepeated(screen, "esc again to stop reply", ESC_AGAIN_MS))
      sessions.current.interrupt();
  },
  "ctrl-c"({ screen, sessions }) {
    if (sessions.current.busy) sessions.current.interrupt();
    else if (sessions.showsSide) return sessions.closeSide();
    else if (isRepeated(screen, "ctrl+c again to quit", QUIT_AGAIN_MS)) screen.quit();
    return undefined;
  },
  "ctrl-d"({ screen, sessions }) {
    const isWorking = (sessions.main.busy && !screen.servers.remote) || sessions.side?.busy;
    if (!isWorking || isRepeated(screen, "ctrl+d again to stop the reply and quit", QUIT_AGAIN_MS)) screen.quit();
  },
  enter: ({ viewport }) => viewport.toEnd(),
  "shift-tab": async ({ ui }) => (await modes()).setMode(ui, ui.thread.mode === "plan" ? "default" : "plan"),
  f2: command("warnings"),
  "ctrl-space": ({ screen, viewport }) => selectRows(screen, viewport),
};

/** The scrolling keys work even while a panel has the focus. */
const SCROLLING: Record<string, Handler> = {
  "page-up": ({ viewport }) => viewport.scrollBy(-Math.max(1, viewport.height - 2)),
  "page-down": ({ viewport }) => viewport.scrollBy(Math.max(1, viewport.height - 2)),
  "ctrl-home": ({ viewport }) => viewport.scrollBy(-viewport.top),
  "ctrl-end": ({ viewport }) => viewport.toEnd(),
};

/** On a server, ← leads to the list of threads, where nothing else has a use for it. */
function leftOpensOverview({ screen, composer, panels }: KeyTargets, data: string): boolean {
  const isTaken = panels.hasFocus && panels.current?.view.classifyKey?.(data) !== "nothing";
  return !!screen.servers.remote && composer.isEmpty && !isTaken;
}

export function handleKey(targets: KeyTargets, data: string): void {
  const { screen, viewport, panels, composer, sessions } = targets;
  const stroke = strokeOf(data) ?? "";
  const actionOf = () => screen.keymap.action("global", data) ?? screen.keymap.action("chat", data);
  const run = (handler: Handler | undefined) => sessions.attempt(() => handler?.(targets));
  if (viewport.mode && !panels.hasFocus) {
    if (stroke === "ctrl-c") leaveMode(viewport);
    else viewport.mode.handleInput(data);
  } else if (SCROLLING[stroke] && screen.isFullScreen) run(SCROLLING[stroke]);
  else if (stroke === "left" && leftOpensOverview(targets, data)) {
    panels.blur();
    run(command("agents"));
  } else if (panels.hasFocus) {
    if (stroke === "ctrl-c") panels.current?.dismiss();
    else if (actionOf() === "interrupt_turn") run(ACTIONS.interrupt_turn);
    else if (actionOf() === "open_transcript") run(showDetail);
    else panels.handleInput(data);
  } else {
    if (composer.handleKey(data)) return;
    const action = actionOf();
    run(action ? ACTIONS[action] : FIXED_HANDLERS[stroke]);
  }
}
