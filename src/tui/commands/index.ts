// The slash commands, in the order of the popup. The code of each loads when it first runs.
import { textInput } from "../input.ts";
import type { SlashCommand } from "../ui.ts";
import initPrompt from "./init.md" with { type: "text" };

const model = () => import("./model.ts");
const preferences = () => import("./preferences.ts");
const reports = () => import("./reports.ts");
const sharing = () => import("./sharing.ts");
const threads = () => import("./threads.ts");
const worktree = () => import("./worktree.ts");
const modes = () => import("./modes.ts");

const side: SlashCommand = {
  description: "Ask something on the side, without adding it to the thread",
  takesText: true,
  inSide: true,
  run: async (ui, text, input) => (await modes()).side(ui, text, input),
};

export const COMMANDS: Record<string, SlashCommand> = {
  model: {
    description: "Choose the model and its effort",
    takesText: true,
    run: async (ui, text) => (await model()).chooseModel(ui, text),
  },
  fast: { description: "Turn Fast mode on or off", run: async (ui) => (await model()).toggleFast(ui) },
  permissions: {
    description: "Choose what the model may do",
    run: async (ui) => (await import("./permissions.ts")).choosePermissions(ui),
  },
  keymap: {
    description: "Change keyboard shortcuts",
    inSide: true,
    run: async (ui) => (await import("../keys/editor.ts")).editKeymap(ui),
  },
  vim: {
    description: "Turn vim editing on or off",
    inSide: true,
    run: (ui) => ui.configure({ vim_mode_default: !ui.settings.vim_mode_default }),
  },
  experimental: {
    description: "Turn experimental features on or off",
    run: async (ui) => (await preferences()).editExperiments(ui),
  },
  rewind: {
    description: "Take back turns, their file changes, or both",
    needsIdle: true,
    run: async (ui) => (await import("../rewind/rewind.ts")).rewind(ui),
  },
  review: {
    description: "Have changes reviewed",
    takesText: true,
    needsIdle: true,
    run: async (ui, text) => (await import("./review.ts")).review(ui, text),
  },
  rename: {
    description: "Name this thread",
    takesText: true,
    run: async (ui, text) => (await threads()).rename(ui, text),
  },
  "new": {
    description: "Start a new thread",
    needsIdle: true,
    run: async (ui) => (await worktree()).another(ui, "start"),
  },
  archive: {
    description: "Archive this thread and exit",
    needsIdle: true,
    run: async (ui) => (await threads()).archive(ui),
  },
  delete: {
    description: "Delete this thread and exit",
    needsIdle: true,
    run: async (ui) => (await threads()).remove(ui),
  },
  resume: {
    description: "Go back to a stored thread",
    takesText: true,
    needsIdle: true,
    run: async (ui, text) => (await threads()).resume(ui, text),
  },
  fork: {
    description: "Go on in a copy of this thread",
    needsIdle: true,
    run: async (ui) => (await worktree()).another(ui, "fork"),
  },
  worktree: {
    description: "Go on in a Git worktree",
    needsIdle: true,
    run: async (ui) => (await worktree()).worktree(ui),
  },
  init: {
    description: "Have the model write AGENTS.md",
    needsIdle: true,
    run: (ui) => ui.submit(textInput(initPrompt.trim())),
  },
  compact: {
    description: "Summarise the thread to make room",
    needsIdle: true,
    run: async (ui) => (await threads()).compact(ui),
  },
  plan: {
    description: "Plan before changing anything",
    takesText: true,
    needsIdle: true,
    run: async (ui, text, input) => (await modes()).plan(ui, text, input),
  },
  goal: {
    description: "Set a goal to pursue from turn to turn",
    takesText: true,
    run: async (ui, text) => (await import("./goal.ts")).goal(ui, text),
  },
  subagents: { description: "Watch a sub-agent", run: async (ui) => (await import("./subagents.ts")).subagents(ui) },
  side,
  btw: side,
  copy: {
    description: "Copy the last reply, or a block of it",
    inSide: true,
    run: async (ui) => (await sharing()).copyReply(ui),
  },
  export: {
    description: "Export this thread as Markdown",
    takesText: true,
    inSide: true,
    run: async (ui, text) => (await sharing()).exportThread(ui, text),
  },
  raw: {
    description: "Show text as it was written, for selecting",
    takesText: true,
    inSide: true,
    run: async (ui, text) => (await modes()).raw(ui, text),
  },
  tui: {
    description: "Choose fullscreen or scrollback",
    run: async (ui) => (await preferences()).chooseScreenMode(ui),
  },
  diff: {
    description: "Show uncommitted changes, or the last turn's",
    takesText: true,
    inSide: true,
    run: async (ui, text) => (await import("./diff.ts")).showDiff(ui, text),
  },
  mention: { description: "Mention a file", inSide: true, run: (ui) => ui.setDraft(textInput("@")) },
  status: { description: "Show settings and token use", inSide: true, run: async (ui) => (await reports()).status(ui) },
  usage: {
    description: "Show what is left of a ChatGPT plan's limits",
    inSide: true,
    run: async (ui) => (await import("./usage.ts")).usage(ui),
  },
  "debug-config": {
    description: "Show the layers of configuration",
    unlisted: true,
    inSide: true,
    run: async (ui) => (await reports()).debugConfig(ui),
  },
  warnings: {
    description: "Show this run's warnings",
    inSide: true,
    run: async (ui) => (await reports()).warnings(ui),
  },
  cd: {
    description: "Change the working folder",
    takesText: true,
    needsIdle: true,
    run: async (ui, text) => (await threads()).changeFolder(ui, text),
  },
  pwd: { description: "Show the working folder", inSide: true, run: (ui) => ui.notice(ui.thread.cwd) },
  title: {
    description: "Choose what the terminal's title shows",
    run: async (ui) => (await preferences()).editTitle(ui),
  },
  statusline: {
    description: "Choose what the status line shows",
    run: async (ui) => (await preferences()).editStatusLine(ui),
  },
  theme: { description: "Choose the colours of code", run: async (ui) => (await preferences()).chooseTheme(ui) },
  mcp: {
    description: "Show the MCP servers and their tools",
    takesText: true,
    inSide: true,
    run: async (ui, text) => (await import("./mcp.ts")).showServers(ui, text),
  },
  skills: {
    description: "Use a skill, or turn skills on and off",
    run: async (ui) => (await import("./skills.ts")).browseSkills(ui),
  },
  hooks: { description: "Review and trust hooks", run: async (ui) => (await import("./hooks.ts")).browseHooks(ui) },
  plugins: {
    description: "Install and manage plugins",
    run: async (ui) => (await import("./plugins.ts")).browsePlugins(ui),
  },
  agents: {
    description: "Show the threads that run in the background",
    run: async (ui) => (await import("./daemon.ts")).agents(ui),
  },
  daemon: {
    description: "Start, stop or update the background server",
    run: async (ui) => (await import("./daemon.ts")).daemon(ui),
  },
  logout: {
    description: "Remove the stored sign-in and exit",
    needsIdle: true,
    run: async (ui) => (await threads()).logout(ui),
  },
  exit: { description: "Leave codEx", inSide: true, run: (ui) => ui.quit() },
  quit: { description: "Leave codEx", inSide: true, run: (ui) => ui.quit() },
  ps: {
    description: "List the commands that are still running",
    inSide: true,
    run: async (ui) => (await reports()).listCommands(ui),
  },
  stop: {
    description: "Stop the commands that are still running",
    inSide: true,
    run: async (ui) => (await reports()).stopCommands(ui),
  },
  clear: {
    description: "Clear the screen and start a new thread",
    needsIdle: true,
    run: async (ui) => (await threads()).startAfresh(ui, true),
  },
};
