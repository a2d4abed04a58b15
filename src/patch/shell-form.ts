// Recognises a script that does nothing but hand a patch to `apply_patch`, so that it can be applied as the tool's are.
import { LITERAL_WORD, unquote } from "../sandbox/rules/words.ts";

const CALL = new RegExp(String.raw`^\s*(?:cd[ \t]+(${LITERAL_WORD})[ \t]*&&\s*)?apply_?patch(?=[ \t<])[ \t]*`, "s");
const HEREDOC = new RegExp(String.raw`^<<(-?)[ \t]*(${LITERAL_WORD})[ \t]*\r?\n`, "s");
const ARGUMENT = new RegExp(`^${LITERAL_WORD}$`, "s");

/** The body is taken as it stands even if the delimiter is not quoted: a `$` in a patch belongs to the code. */
function heredocIn(text: string): string | undefined {
  const [opening, dropsTabs, delimiter] = text.match(HEREDOC) ?? [];
  if (!opening || !delimiter) return undefined;
  const body = text.slice(opening.length);
  const lines = (dropsTabs ? body.replace(/^\t+/gm, "") : body).split(/\r?\n/);
  return lines.indexOf(unquote(delimiter)) === lines.length - 1 ? lines.slice(0, -1).join("\n") : undefined;
}

export function patchInScript(script: string): { patch: string; workdir?: string } | undefined {
  const [call, folder] = script.match(CALL) ?? [];
  if (!call) return undefined;
  const input = script.slice(call.length).trimEnd();
  const patch = ARGUMENT.test(input) ? unquote(input) : heredocIn(input);
  if (patch === undefined) return undefined;
  return folder ? { patch, workdir: unquote(folder) } : { patch };
}

const POWERSHELL_FORMS = [
  /^\s*@'\r?\n(?<literal>(?:(?!\n'@).)*?)\r?\n'@\s*\|\s*apply_?patch\s*$/s,
  /^\s*apply_?patch[ \t]+@'\r?\n(?<literal>(?:(?!\n'@).)*?)\r?\n'@\s*$/s,
  /^\s*apply_?patch[ \t]+'(?<quoted>(?:[^']|'')*)'\s*$/s,
];

/** PowerShell has no heredocs, but a model that writes one means it as bash would. */
export function patchInPowerShell(script: string): { patch: string; workdir?: string } | undefined {
  const { literal, quoted } = POWERSHELL_FORMS.map((form) => script.match(form)?.groups).find(Boolean) ?? {};
  const patch = literal ?? quoted?.replaceAll("''", "'");
  if (patch !== undefined) return { patch };
  return /^\s*apply_?patch[ \t]*<</.test(script) ? patchInScript(script) : undefined;
}
