// Shows a shell script, in colour.
import { basename } from "node:path";
import { SCRIPT_TOKEN } from "../../host/explorations.ts";
import { shellJoin } from "../../host/quote.ts";
import { clean } from "../text.ts";
import { style } from "../theme.ts";

const SEPARATOR = /^(\|\|?|&&?|;|\(|\s*\n\s*)$/;

export function scriptOf(argv: string[]): string {
  const [shell = "", flag = "", script] = argv;
  const isShell = /^(bash|zsh|sh|dash|pwsh|powershell|cmd)(\.exe)?$/i.test(basename(shell));
  return isShell && argv.length === 3 && /^(-l?c|-Command|\/c)$/.test(flag) && script ? script : shellJoin(argv);
}

export function paintScript(script: string): string {
  const { syntax } = style;
  let expectsProgram = true;
  let inHeredoc = false;
  return clean(script).replace(SCRIPT_TOKEN, (token) => {
    if (inHeredoc) return token;
    const isProgram = expectsProgram;
    if (SEPARATOR.test(token)) expectsProgram = true;
    if (!token.trim()) return token;
    inHeredoc = token === "<<";
    if (/^[|&;<>()]/.test(token)) return syntax.operator(token);
    expectsProgram = isProgram && /^\w+=/.test(token);
    if (isProgram && !expectsProgram) return syntax.function(token);
    return /^['"]/.test(token) ? syntax.string(token) : token.startsWith("-") ? syntax.property(token) : token;
  });
}
