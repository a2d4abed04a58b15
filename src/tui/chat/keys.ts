// What a key does on the main screen, when no view has it. A mode or a panel comes first, then the composer.

import { textInput, typedFormOf } from "../input.ts";
import type { Action } from "../keys/actions.ts";
import { strokeOf } from "../keys/stroke.ts";
import { drawInDetail } from "../transcript/cells.ts";
import { find, leaveMode, pickActivity, selectRows } from "../transcript/modes.ts";
import { page } from "../views/pager.ts";
import type { Chat } from "./chat.ts";

type Handler = (chat: Chat) => unknown;

const ESC_AGAIN_MS = 400;
const QUIT_AGAIN_MS = 1500;

const modes = () => import("../commands/modes.ts");

/** True on the second press. The first shows `hint`, and the second must come while it still shows. */
function isRepeated({ stage }: Chat, hint: string, milliseconds: number): boolean {
  const repeated = stage.flashing?.text === hint;
  if (repeated) stage.flashing = undefined;
  else stage.flash(hint, milliseconds);
  return repeated;
}

const command =
  (name: string): Handler =>
  (chat) =>
    chat.dispatcher.submit({ type: "command", name, args: "", input: [] });

function showDetail(chat: Chat): unknown {
  if (chat.stage.isFullScreen) {
    chat.showsDetail = !chat.showsDetail;
    return undefined;
  }
  const entries = chat.session.transcript.cells.map(({ entry }) => entry);
  const rows = (width: number) => drawInDetail(entries, chat.look(width));
  return page(chat.stage, { title: "Transcript", rows, startAtEnd: true });
}

async function copy({ stage, session }: Chat): Promise<void> {
  if (await stage.display.alternate.copyActiveSelectionToClipboard()) return;
  const reply = session.transcript.items().findLast((item) => item.type === "agentMessage");
  if (reply) await stage.copy(reply.text);
  stage.flash(reply ? "copied the last reply" : "no reply to copy yet");
}

function editQueued({ session, composer }: Chat): void {
  const index = session.queue.findLastIndex((queued) => queued.type === "prompt" || composer.isEmpty);
  const [queued] = index < 0 ? [] : session.queue.splice(index, 1);
  if (queued) composer.restore(queued.type === "prompt" ? queued.input : textInput(typedFormOf(queued)));
}

const ACTIONS: Partial<Record<Action<"global"> | Action<"chat"> | "chord", Handler>> = {
  open_transcript: showDetail,
  find_transcript: ({ viewport, session }) => find(viewport, session.transcript),
  focus_activity: ({ stage, viewport, session }) => pickActivity(stage, viewport, session.transcript),
  copy,
  clear_terminal({ session, viewport, stage }) {
    session.transcript.setHidden(true);
    viewport.toEnd();
    stage.display.clear();
  },
  toggle_vim_mode: command("vim"),
  toggle_fast_mode: command("fast"),
  toggle_raw_output: command("raw"),
  toggle_side_conversation: (chat) => (chat.sessions.side ? chat.sessions.toggleSide() : command("side")(chat)),
  interrupt_turn: ({ session }) => session.interrupt(),
  decrease_reasoning_effort: async ({ ui }) => (await modes()).stepEffort(ui, -1),
  increase_reasoning_effort: async ({ ui }) => (await modes()).stepEffort(ui, 1),
  previous_permission_mode: async ({ ui }) => (await modes()).togglePermissions(ui),
  next_permission_mode: async ({ ui }) => (await modes()).togglePermissions(ui),
  edit_queued_message: editQueued,
  prompt_stack_back: ({ panels }) => panels.stepIn(),
};

const FIXED: Record<string, Handler> = {
  esc(chat) {
    if (!chat.session.busy || !chat.viewport.isAtEnd) chat.viewport.toEnd();
    if (chat.session.busy && isRepeated(chat, "esc again to stop reply", ESC_AGAIN_MS)) chat.session.interrupt();
  },
  "ctrl-c"(chat) {
    if (chat.session.busy) chat.session.interrupt();
    else if (chat.sessions.isAside) return chat.sessions.closeSide();
    else if (isRepeated(chat, "ctrl+c again to quit", QUIT_AGAIN_MS)) chat.stage.quit();
    return undefined;
  },
  "ctrl-d"(chat) {
    const isWorking = (chat.sessions.main.busy && !chat.stage.servers.remote) || chat.sessions.side?.busy;
    if (!isWorking || isRepeated(chat, "ctrl+d again to stop the reply and quit", QUIT_AGAIN_MS)) chat.stage.quit();
  },
  enter: ({ viewport }) => viewport.toEnd(),
  "shift-tab": async ({ ui }) => (await modes()).setMode(ui, ui.thread.mode === "plan" ? "default" : "plan"),
  f2: command("warnings"),
  "ctrl-space": ({ stage, viewport }) => selectRows(stage, viewport),
};

/** These work whatever else has the keys. */
const SCROLLING: Record<string, Handler> = {
  "page-up": ({ viewport }) => viewport.scrollBy(-Math.max(1, viewport.height - 2)),
  "page-down": ({ viewport }) => viewport.scrollBy(Math.max(1, viewport.height - 2)),
  "ctrl-home": ({ viewport }) => viewport.scrollBy(-viewport.top),
  "ctrl-end": ({ viewport }) => viewport.toEnd(),
};

/** On a server, ← leads to the list of threads, where nothing else has a use for it. */
function leftLeaves({ stage, composer, panels }: Chat, data: string): boolean {
  const isTaken = panels.hasKeys && panels.current?.view.meaningOf?.(data) !== "nothing";
  return !!stage.servers.remote && composer.isEmpty && !isTaken;
}

export function handleKey(chat: Chat, data: string): void {
  const { stage, viewport, panels, composer } = chat;
  const stroke = strokeOf(data) ?? "";
  const actionOf = () => stage.keymap.action("global", data) ?? stage.keymap.action("chat", data);
  const run = (handler: Handler | undefined) => chat.attempt(() => handler?.(chat));
  if (viewport.mode && !panels.hasKeys) {
    if (stroke === "ctrl-c") leaveMode(viewport);
    else viewport.mode.handleInput(data);
  } else if (SCROLLING[stroke] && stage.isFullScreen) run(SCROLLING[stroke]);
  else if (stroke === "left" && leftLeaves(chat, data)) {
    panels.stepOut();
    run(command("agents"));
  } else if (panels.hasKeys) {
    if (stroke === "ctrl-c") panels.current?.dismiss();
    else if (actionOf() === "interrupt_turn") run(ACTIONS.interrupt_turn);
    else if (actionOf() === "open_transcript") run(showDetail);
    else panels.handleInput(data);
  } else {
    if (composer.handleKey(data)) return;
    const action = actionOf();
    run(action ? ACTIONS[action] : FIXED[stroke]);
  }
}
