// The slash commands, in the order of the popup. A new command is one entry in `COMMANDS`.

import type { UserInput } from "../../protocol/items.ts";
import { textInput } from "../input.ts";
import type { Ui } from "../ui.ts";
import initPrompt from "./init.md" with { type: "text" };

interface SlashCommand {
  description: string;
  /** Whether the command takes text after its name. Any other command refuses text. */
  takesText?: boolean;
  /** Whether the command waits in the queue until a running turn has ended. */
  needsIdle?: boolean;
  /** Whether the popup leaves the command out. */
  unlisted?: boolean;
  /** Whether the command works in a side conversation too. */
  allowedInSide?: boolean;
  /** What `run` throws is shown in the transcript. `input` is `text` with the draft's images. */
  run(ui: Ui, text: string, input: UserInput[]): void | Promise<void>;
}

type Run = SlashCommand["run"];

/** Loads a module when the command first runs, and calls the function that it exports as `name`. */
function lazyRun<Name extends string>(load: () => Promise<Record<NoInfer<Name>, Run>>, name: Name): Run {
  return async (...args) => (await load())[name](...args);
}

const model = () => import("./model.ts");
const preferences = () => import("./preferences.ts");
const background = () => import("./background.ts");
const reports = () => import("./reports.ts");
const restore = () => import("../restore/commands.ts");
const sharing = () => import("./sharing.ts");
const threads = () => import("./threads.ts");
const worktree = () => import("./worktree.ts");
const modes = () => import("./modes.ts");

const side: SlashCommand = {
  description: "Ask something on the side, without adding it to the thread",
  takesText: true,
  allowedInSide: true,
  run: lazyRun(modes, "side"),
};
const quit: SlashCommand = { description: "Leave codEx", allowedInSide: true, run: (ui) => ui.quit() };

export const COMMANDS: Record<string, SlashCommand> = {
  model: { description: "Choose the model and its effort", takesText: true, run: lazyRun(model, "chooseModel") },
  fast: { description: "Turn Fast mode on or off", run: lazyRun(model, "toggleFast") },
  permissions: {
    description: "Choose what the model may do",
    takesText: true,
    run: lazyRun(() => import("./permissions.ts"), "choosePermissions"),
  },
  keymap: {
    description: "Change keyboard shortcuts",
    allowedInSide: true,
    run: lazyRun(() => import("../keys/editor.ts"), "editKeymap"),
  },
  vim: {
    description: "Turn vim editing on or off",
    allowedInSide: true,
    run: (ui) => ui.configure({ vim_mode_default: !ui.settings.vim_mode_default }),
  },
  experimental: { description: "Turn experimental features on or off", run: lazyRun(preferences, "editExperiments") },
  rewind: {
    description: "Take back turns, their file changes, or both",
    needsIdle: true,
    run: lazyRun(restore, "rewind"),
  },
  undo: { description: "Take back the last turn", needsIdle: true, run: lazyRun(restore, "rewindLastTurn") },
  review: {
    description: "Have changes reviewed",
    takesText: true,
    needsIdle: true,
    run: lazyRun(() => import("./review.ts"), "review"),
  },
  rename: { description: "Name this thread", takesText: true, run: lazyRun(threads, "rename") },
  "new": { description: "Start a new thread", needsIdle: true, run: lazyRun(worktree, "newThread") },
  archive: { description: "Archive this thread and exit", needsIdle: true, run: lazyRun(threads, "archive") },
  delete: { description: "Delete this thread and exit", needsIdle: true, run: lazyRun(threads, "remove") },
  resume: {
    description: "Go back to a stored thread",
    takesText: true,
    needsIdle: true,
    run: lazyRun(threads, "resume"),
  },
  fork: { description: "Go on in a copy of this thread", needsIdle: true, run: lazyRun(worktree, "fork") },
  worktree: { description: "Go on in a Git worktree", needsIdle: true, run: lazyRun(worktree, "worktree") },
  init: {
    description: "Have the model write AGENTS.md",
    needsIdle: true,
    run: (ui) => ui.submit(textInput(initPrompt.trim())),
  },
  compact: { description: "Summarise the thread to make room", needsIdle: true, run: lazyRun(threads, "compact") },
  recap: {
    description: "Say where this thread stands",
    needsIdle: true,
    run: lazyRun(() => import("./recap.ts"), "recap"),
  },
  plan: { description: "Plan before changing anything", takesText: true, needsIdle: true, run: lazyRun(modes, "plan") },
  goal: {
    description: "Set a goal to pursue from turn to turn",
    takesText: true,
    run: lazyRun(() => import("./goal.ts"), "goal"),
  },
  memories: {
    description: "Choose whether threads are remembered",
    run: lazyRun(() => import("./memories.ts"), "memories"),
  },
  subagents: { description: "Watch a sub-agent", run: lazyRun(() => import("./subagents.ts"), "subagents") },
  side,
  btw: side,
  copy: {
    description: "Copy the last reply, or a block of it",
    allowedInSide: true,
    run: lazyRun(sharing, "copyReply"),
  },
  export: {
    description: "Export this thread as Markdown",
    takesText: true,
    allowedInSide: true,
    run: lazyRun(sharing, "exportThread"),
  },
  raw: {
    description: "Show text as it was written, for selecting",
    takesText: true,
    allowedInSide: true,
    run: lazyRun(modes, "raw"),
  },
  tui: { description: "Choose fullscreen or scrollback", run: lazyRun(preferences, "chooseScreenMode") },
  diff: {
    description: "Show uncommitted changes, or the last turn's",
    takesText: true,
    allowedInSide: true,
    run: lazyRun(() => import("./diff.ts"), "showDiff"),
  },
  mention: { description: "Mention a file", allowedInSide: true, run: (ui) => ui.setDraft(textInput("@")) },
  status: { description: "Show settings and token use", allowedInSide: true, run: lazyRun(reports, "status") },
  context: {
    description: "Show what fills the context window",
    allowedInSide: true,
    run: lazyRun(() => import("./context.ts"), "showContext"),
  },
  usage: {
    description: "Show what is left of a ChatGPT plan's limits",
    allowedInSide: true,
    run: lazyRun(reports, "showUsage"),
  },
  "debug-config": {
    description: "Show the layers of configuration",
    unlisted: true,
    allowedInSide: true,
    run: lazyRun(reports, "debugConfig"),
  },
  warnings: { description: "Show this run's warnings", allowedInSide: true, run: lazyRun(reports, "warnings") },
  cd: {
    description: "Change the working folder",
    takesText: true,
    needsIdle: true,
    run: lazyRun(threads, "changeFolder"),
  },
  "add-dir": {
    description: "Let the model write to another folder",
    takesText: true,
    run: lazyRun(() => import("./add-dir.ts"), "addDir"),
  },
  pwd: { description: "Show the working folder", allowedInSide: true, run: (ui) => ui.notice(ui.thread.cwd) },
  title: {
    description: "Choose what the terminal's title shows",
    takesText: true,
    run: lazyRun(preferences, "editTitle"),
  },
  statusline: {
    description: "Choose what the status line shows",
    takesText: true,
    run: lazyRun(preferences, "editStatusLine"),
  },
  theme: { description: "Choose the colours of code", run: lazyRun(preferences, "chooseTheme") },
  config: { description: "Change preferences", run: lazyRun(() => import("./config.ts"), "editPreferences") },
  presets: {
    description: "Run or save a prompt or a slash command",
    allowedInSide: true,
    run: lazyRun(() => import("./presets.ts"), "presets"),
  },
  ide: {
    description: "Send your editor's selection and open tabs",
    takesText: true,
    allowedInSide: true,
    run: lazyRun(() => import("./ide.ts"), "ide"),
  },
  mcp: {
    description: "Show the MCP servers and their tools",
    takesText: true,
    allowedInSide: true,
    run: lazyRun(() => import("./mcp.ts"), "showServers"),
  },
  skills: {
    description: "Use a skill, or turn skills on and off",
    run: lazyRun(() => import("./skills.ts"), "browseSkills"),
  },
  help: {
    description: "Show the main keys and every command",
    allowedInSide: true,
    run: async (ui) => (await import("./help.ts")).showHelp(ui, COMMANDS),
  },
  hooks: { description: "Review and trust hooks", run: lazyRun(() => import("./hooks.ts"), "browseHooks") },
  plugins: { description: "Install and manage plugins", run: lazyRun(() => import("./plugins.ts"), "browsePlugins") },
  import: {
    description: "Import setup and sessions from Claude Code",
    needsIdle: true,
    run: lazyRun(() => import("./import.ts"), "importFromClaudeCode"),
  },
  agents: {
    description: "Show the threads that run in the background",
    run: lazyRun(() => import("./daemon.ts"), "agents"),
  },
  daemon: {
    description: "Start, stop or update the background server",
    run: lazyRun(() => import("./daemon.ts"), "daemon"),
  },
  logout: { description: "Remove the stored sign-in and exit", needsIdle: true, run: lazyRun(threads, "logout") },
  exit: quit,
  quit,
  ps: {
    description: "List the commands that are still running",
    allowedInSide: true,
    run: lazyRun(background, "listCommands"),
  },
  stop: {
    description: "Stop the commands that are still running",
    allowedInSide: true,
    run: lazyRun(background, "stopCommands"),
  },
  clear: {
    description: "Clear the screen and start a new thread",
    needsIdle: true,
    run: async (ui) => (await threads()).startNewThread(ui, true),
  },
};
