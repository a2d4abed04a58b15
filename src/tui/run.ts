// The interactive front end, from launch to exit. However it ends, the terminal is given back and the agent is closed.

import { constants } from "node:os";
import { messageOf, UserError } from "../host/errors.ts";
import { printable } from "../host/printable.ts";
import { shellJoin } from "../host/quote.ts";
import { describeCost } from "../host/usage-wording.ts";
import type { Agent, FrontEnd } from "../protocol/agent.ts";
import type { UserInput } from "../protocol/items.ts";
import type { ConfigRequest } from "../protocol/settings.ts";
import { Chat } from "./chat/chat.ts";
import type { Session } from "./chat/session.ts";
import type { ComposerOptions } from "./composer/options.ts";
import { textOf, typedFormOf } from "./input.ts";
import { type Opening, openFirstThread } from "./onboarding/index.ts";
import { TerminalScreen } from "./screen/screen.ts";
import type { Servers } from "./ui.ts";

interface Launch {
  host: ComposerOptions["host"];
  connect(frontEnd: FrontEnd): Promise<{ agent: Agent; servers: Servers }>;
  config: ConfigRequest;
  noAltScreen: boolean;
  /** The first message. Images without text wait in the composer. */
  input: UserInput[];
  opening: Opening;
}

type Exit = { status: number; message?: string } | { error: unknown };

function summaryOf({ sessions, screen }: Chat): string {
  const { thread, transcript, busy } = sessions.main;
  const { remote } = screen.servers;
  const { inputTokens = 0, cachedInputTokens = 0, outputTokens = 0 } = thread.usage?.total ?? {};
  const count = (tokens: number) => tokens.toLocaleString("en-US");
  const input = inputTokens - cachedInputTokens;
  const cached = cachedInputTokens > 0 ? ` (+ ${count(cachedInputTokens)} cached)` : "";
  const cost = describeCost(thread.usage?.total);
  const isStored = thread.path && (thread.usage || transcript.items().length > 0);
  const lines = [
    thread.usage &&
      `Token usage: total=${count(input + outputTokens)} input=${count(input)}${cached} output=${count(outputTokens)}`,
    cost && `Estimated cost: ${cost}`,
    remote && busy && "The turn goes on for as long as the server runs.",
    isStored && `To continue, run: codex resume ${thread.id}${remote ? ` --remote ${shellJoin([remote.name])}` : ""}`,
  ];
  return lines.filter(Boolean).join("\n");
}

/** The text that was typed and not sent. It is printed on exit, so that a signal or a crash loses none of it. */
function unsentText({ sessions: { main, side }, composer }: Chat): string {
  const waitingIn = (session?: Session) =>
    session ? [...session.steers.map(textOf), ...session.queue.map(typedFormOf)] : [];
  const texts = [...waitingIn(main), ...waitingIn(side), composer.text].filter(Boolean);
  return texts.length > 0 ? `Not sent:\n${texts.join("\n")}\n` : "";
}

function watchProcess(screen: TerminalScreen, end: (exit: Exit) => void): void {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const) {
    process.on(signal, () => {
      // While another program has the terminal, Ctrl+C is meant for that one.
      const isTyped = signal === "SIGINT" || signal === "SIGQUIT";
      if (!isTyped || screen.display.terminal.isOpen) end({ status: 128 + constants.signals[signal] });
    });
  }
  const hangUp = () => end({ status: 128 + constants.signals.SIGHUP });
  process.stdin.on("end", hangUp).on("error", hangUp);
  process.stdout.on("error", hangUp);
  process.on("uncaughtException", (error) => end({ error }));
  process.on("unhandledRejection", (error) => end({ error }));
}

export async function runTui(launch: Launch): Promise<number> {
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === "dumb") {
    throw new UserError("The chat needs a terminal that can move its cursor. In a script or a pipe, use codex exec.");
  }
  const { promise: ended, resolve: end } = Promise.withResolvers<Exit>();
  let chat: Chat | undefined;
  let isListening = true;
  const { agent, servers } = await launch.connect({
    originator: launch.host.env.CODEX_INTERNAL_ORIGINATOR_OVERRIDE || "codex-tui",
    source: "cli",
    wantsTitles: true,
    runsQueue: true,
    onEvent: (event) => isListening && chat?.onEvent(event),
    ask: async (question, withdrawn) => chat?.askApproval(question, withdrawn) ?? { decision: "cancel" },
    elicit: async (request, withdrawn) => chat?.elicit(request, withdrawn) ?? { action: "cancel" },
    requestUserInput: async (request, withdrawn) => chat?.askQuestions(request, withdrawn) ?? {},
  });
  const { tui } = await agent.request("config/read", { config: launch.config });
  const isFullScreen = !launch.noAltScreen && tui.fullscreen_transcript && tui.alternate_screen !== "never";
  const quit = (message?: string) => end({ status: 0, message });
  const screen = new TerminalScreen(agent, servers, launch.config, tui, isFullScreen, quit);
  watchProcess(screen, end);
  void servers.remote?.lost.then((error) => end({ error }));

  async function begin(): Promise<void> {
    screen.display.open();
    const opened = await openFirstThread(screen, launch.opening);
    if (!opened) return end({ status: 0 });
    if (opened.isJoined) screen.newThreadConfig = screen.config;
    chat = new Chat(screen, opened.thread, launch.host);
    await chat.session.open();
    for (const note of opened.notes ?? []) chat.session.notice(note);
    for (const warning of screen.keymap.warnings) chat.session.notice(warning, "warning");
    if (launch.input.some(({ type }) => type === "text")) chat.session.submit(launch.input);
    else if (launch.input.length > 0) chat.composer.setDraft(launch.input);
    screen.setMainView(chat);
    const notice = await agent
      .request("update/check", { config: screen.config })
      .catch((error) => `Could not check for an update. ${messageOf(error)}`);
    if (notice && isListening) chat.session.notice(notice);
  }
  begin().catch((error) => end({ error }));

  const exit = await ended;
  const unsent = chat && unsentText(chat);
  isListening = false;
  // Whatever failed may fail again while the last frame is drawn, and the agent must be closed all the same.
  const [disposed, closed] = await Promise.allSettled([screen.display.dispose(), agent.close()]);
  const summary = ("message" in exit && exit.message) || (chat && summaryOf(chat));
  const exitMessage = [unsent, summary].filter(Boolean).join("\n");
  if (exitMessage && disposed.status === "fulfilled") console.log(printable(exitMessage));
  if ("error" in exit) throw exit.error;
  if (closed.status === "rejected")
    throw new UserError(`The thread did not close cleanly: ${messageOf(closed.reason)}`);
  return exit.status;
}
