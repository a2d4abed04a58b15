// What the chat hands to its parts: the `Ui` of slash commands, and the composer's options.

import { COMMANDS } from "../commands/index.ts";
import { Composer } from "../composer/composer.ts";
import type { ComposerOptions } from "../composer/options.ts";
import { statusLine } from "../status/items.ts";
import { fit } from "../text.ts";
import type { Ui } from "../ui.ts";
import type { Chat } from "./chat.ts";

export function uiOf(chat: Chat): Ui {
  const { stage, warnings } = chat;
  const { agent, servers, keymap, settings, quit } = stage;
  return {
    agent,
    servers,
    keymap,
    settings,
    quit,
    warnings,
    get config() {
      return chat.sessions.main.thread.config;
    },
    get ownConfig() {
      return stage.ownConfig;
    },
    get thread() {
      return chat.session.thread;
    },
    set thread(thread) {
      chat.sessions.showing(thread.id).thread = thread;
      stage.redraw();
    },
    get busy() {
      return chat.session.busy;
    },
    show: (create, signal) => chat.dispatcher.show(create, signal),
    redraw: () => stage.redraw(),
    flash: (text) => stage.flash(text),
    copy: (text) => stage.copy(text),
    lend: (use) => stage.lend(use),
    configure: (change) => stage.configure(change),
    transcript: {
      items: () => chat.session.transcript.items(),
      reload: () => chat.session.reload(),
      highlight(itemId) {
        if (itemId) chat.session.transcript.setHidden(false);
        chat.viewport.mark(chat.session.transcript.cells.find(({ entry }) => "id" in entry && entry.id === itemId));
        if (!itemId) chat.viewport.toEnd();
        stage.redraw();
      },
    },
    statusLine: (items) => statusLine(items, chat.status, settings.status_line_use_colors),
    notice: (text, kind) => chat.session.notice(text, kind),
    warnOnce(texts) {
      for (const text of texts) if (!warnings.includes(text)) chat.session.notice(text, "warning");
    },
    print(render) {
      chat.session.transcript.add({ type: "printed", render: (width) => render(width).map((row) => fit(row, width)) });
      stage.redraw();
    },
    switchTo: (thread, { isJoined, clear } = {}) =>
      chat.sessions.switchTo(thread, (before) => {
        if (isJoined !== undefined) stage.ownConfig = isJoined ? (stage.ownConfig ?? before.config) : undefined;
        if (clear) stage.display.clear();
        else chat.scrollback.keep();
      }),
    openSide: () => chat.sessions.openSide(),
    submit: (input) => chat.session.submit(input),
    setDraft(input) {
      chat.composer.setDraft(input);
      stage.redraw();
    },
  };
}

export function composerFor(chat: Chat, host: ComposerOptions["host"]): Composer {
  const { stage } = chat;
  const { agent } = stage;
  return new Composer({
    host,
    keys: stage.keymap,
    usesVim: () => stage.settings.vim_mode_default,
    cwd: () => chat.session.thread.cwd,
    commands: () =>
      Object.entries(COMMANDS).map(([name, { description, unlisted, inSide }]) => {
        return { name, description, hidden: unlisted || (chat.sessions.isAside && !inSide) };
      }),
    submit(submission, queue) {
      chat.viewport.toEnd();
      chat.attempt(() => chat.dispatcher.submit(submission, queue));
    },
    searchFiles: (query) => agent.request("fuzzyFileSearch", { cwd: chat.session.thread.cwd, query }),
    skills: async () =>
      (await agent.request("skills/list", { config: chat.ui.config })).skills.filter(({ enabled }) => enabled),
    history: {
      async list() {
        const { prompts, warnings } = await agent.request("history/list", {});
        chat.ui.warnOnce(warnings);
        return prompts;
      },
      append: (text) => agent.request("history/append", { threadId: chat.session.thread.id, text }),
    },
    complain: (message) => chat.session.notice(message, "error"),
    lendTerminal: (run) => stage.lend(run),
    requestRender: () => stage.redraw(),
  });
}
