import { shellJoin } from "../../host/quote.ts";
import type { Answer, Question } from "../../protocol/questions.ts";
import type { Action } from "../keys/actions.ts";
import { clean, indent, oneLine, plural, shortPath, truncate, wrap, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import { counts, linesOf, nameOf, renderLines } from "../transcript/diff.ts";
import { paintScript, scriptOf } from "../transcript/scripts.ts";
import type { Screen, ViewFactory } from "../ui.ts";
import { type Choice, Menu, type Shortcut } from "../views/menu.ts";
import { showPager } from "../views/pager.ts";
import { askText } from "../views/text-input.ts";
import { editedFileRows, editReason, filesOf } from "./edited-files.ts";

type Decision = Answer["decision"];

const SHORTCUTS: Partial<Record<Action<"approval"> | "chord", Decision>> = {
  approve: "accept",
  approve_for_session: "acceptForSession",
  approve_for_prefix: "acceptPrefix",
  deny: "decline",
  decline: "cancel",
  cancel: "cancel",
};

const SUBJECTS = {
  host: "this host",
  command: "this command",
  fileChange: "these files",
  mcpToolCall: "this tool",
  permissions: "this",
};
const TITLES = {
  fileChange: "Make these edits?",
  mcpToolCall: "Call this MCP tool?",
  permissions: "Let every command do this?",
  host: "Let commands reach this host?",
};

/** Characters that take no room or pass for a space, which could make a command read as another. */
const INVISIBLE = /(?! )[\r\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;
const escapeInvisible = (text: string): string =>
  text.replace(INVISIBLE, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);

export const lastsForTurn = ({ type }: Question): boolean => type === "permissions" || type === "host";

export function subjectOf(question: Question, cwd: string): string {
  if (question.type === "command") return `run ${scriptOf(question.argv)}`;
  if (question.type === "mcpToolCall") return `call ${question.server}.${question.tool}`;
  if (question.type === "permissions") return "widen the sandbox";
  if (question.type === "host") return `reach ${question.host}`;
  return `edit ${filesOf(question)
    .map((path) => shortPath(path, cwd))
    .join(", ")}`;
}

/** The rows that show the command, edit, call or permission to be approved. */
function requestRows(question: Question, cwd: string, width: number, room = Infinity): string[] {
  if (question.type === "fileChange") {
    return editedFileRows(question, (path) => escapeInvisible(shortPath(path, cwd)), width, room);
  }
  if (question.type === "mcpToolCall") {
    const given = Object.entries(question.arguments).map(([name, value]) => `  ${name}: ${JSON.stringify(value)}`);
    const lines = [`${question.server}.${question.tool}`, ...given];
    return lines.flatMap((line) => wrap(style.code(escapeInvisible(oneLine(line))), width));
  }
  if (question.type === "permissions") {
    const writes = question.write.map((path) => `Write to ${style.code(escapeInvisible(oneLine(shortPath(path))))}`);
    const network = question.network ? ["Reach any host on the network"] : [];
    return [...network, ...writes].flatMap((line) => wrapAfter("→ ", line, width));
  }
  if (question.type === "host") {
    const running = truncate(`While this runs: ${oneLine(scriptOf(question.argv))}`, width);
    return [...wrapAfter("→ ", style.code(`${question.host}:${question.port}`), width), style.dim(running)];
  }
  const [shell = ""] = question.argv;
  const isUsualShell = /^(\/usr(\/local)?)?\/bin\/[^/]+$/.test(shell) || shell === process.env.SHELL;
  // Windows has no usual place for a shell, so there it is always named, on a row of its own.
  const isNamed = /^[a-z]:[\\/]/i.test(shell);
  const script = isUsualShell || isNamed ? scriptOf(question.argv) : shellJoin(question.argv);
  const named = isNamed ? wrap(`${style.dim("With")} ${escapeInvisible(shortPath(shell))}`, width) : [];
  const place = question.cwd === cwd ? [] : wrap(`${style.dim("In")} ${shortPath(question.cwd)}`, width);
  return [...named, ...place, ...wrapAfter(style.mode("$ "), paintScript(escapeInvisible(script)), width)];
}

const reasonRows = (reason: string, width: number): string[] =>
  wrapAfter(style.dim("Reason: "), style.italic(clean(reason)), width);

function fullRows(question: Question, cwd: string, width: number): string[] {
  const diffs = (question.type === "fileChange" ? question.changes : []).flatMap((change) => {
    const lines = linesOf(change);
    const heading = wrapAfter("  ", `${style.bold(nameOf(change, cwd))} ${counts(lines)}`, width);
    return ["", ...heading, ...renderLines(lines, change.path, width)];
  });
  const rows = [...reasonRows(question.reason, width - 4), "", ...requestRows(question, cwd, width - 4)];
  return [...indent(rows, "  "), ...diffs];
}

function choicesFor(question: Question, { keymap }: Screen): Choice<Decision>[] {
  const choice = (label: string, action: Action<"approval">): Choice<Decision> => {
    return { label, value: SHORTCUTS[action] ?? "cancel", key: keymap.label("approval", action) };
  };
  const prefix = question.type === "command" && question.prefix && escapeInvisible(shellJoin(question.prefix));
  const subject = SUBJECTS[question.type];
  const canSave = question.type === "host" || (question.type === "mcpToolCall" && question.keyPath);
  return [
    choice(lastsForTurn(question) ? "Yes, for this turn" : "Yes, this once", "approve"),
    prefix
      ? choice(`Yes, and always for commands that start with \`${prefix}\``, "approve_for_prefix")
      : choice(`Yes, and allow ${subject} for the rest of the session`, "approve_for_session"),
    ...(canSave ? [choice(`Yes, and always allow ${subject}`, "approve_for_prefix")] : []),
    choice("No, and stop the turn", "decline"),
    choice("No, and say what to do instead", "deny"),
  ];
}

export function approval(screen: Screen, question: Question, cwd: string, withdrawn: AbortSignal): ViewFactory<Answer> {
  const { keymap } = screen;
  const choices = choicesFor(question, screen);
  const pagerKey = keymap.label("approval", "open_fullscreen");
  const isCommand = question.type === "command";
  const title = isCommand
    ? `Run this command${question.sandboxed ? "" : " outside the sandbox"}?`
    : TITLES[question.type];
  const shortReason = question.type === "fileChange" ? editReason(question, cwd) : question.reason;
  let isCut = false;
  let wasPaged = false;
  const showInFull = () => {
    wasPaged = true;
    void showPager(screen, { title, rows: (width) => fullRows(question, cwd, width) }, withdrawn);
  };

  function body(width: number, room: number): string[] {
    const rows = requestRows(question, cwd, width, room);
    const why = shortReason ? reasonRows(shortReason, width) : [];
    isCut = rows.length > room;
    if (isCut) {
      const shown = rows.slice(0, Math.max(0, room - 1));
      return [
        ...shown,
        style.warning(`+ ${plural(rows.length - shown.length, "more line")} (${pagerKey} to read all)`),
      ];
    }
    const reason = why.slice(0, Math.max(0, room - rows.length - 1));
    return [...reason, ...(reason.length > 0 ? [""] : []), ...rows];
  }

  return (close) => {
    async function decide(decision: Decision = "cancel"): Promise<void> {
      if (decision.startsWith("accept") && isCut && !wasPaged) return showInFull();
      if (decision !== "decline") return close({ decision });
      const asking = { title: "What should codEx do instead?", placeholder: "The turn goes on with your answer" };
      const reason = await askText(screen, asking, withdrawn);
      if (reason !== undefined) close({ decision, reason });
    }
    function shortcut(data: string): Shortcut<Decision> | undefined {
      const action = keymap.action("approval", data);
      if (action === "open_fullscreen") return showInFull;
      const chosen = action && choices.find(({ value }) => value === SHORTCUTS[action]);
      return chosen && (() => void decide(chosen.value));
    }
    const hints: [string, string][] = [[pagerKey, "view in full"]];
    return new Menu(
      keymap,
      { title, body, choices, hints, cancelLabel: "stop", shortcut },
      (chosen) => void decide(chosen),
    );
  };
}
