// How a script reaches a shell on Windows: in a file, because a command line is short and each shell splits it in its
// own way.
import { quote, refuseNul, type Shell } from "../invocation.ts";

/** Holds the file's path, which then needs no quoting. */
export const SCRIPT_VARIABLE = "CODEX_SCRIPT";

interface ScriptFile {
  extension: string;
  content: string;
  argv(path: string): string[];
}

interface ScriptOptions {
  /** Git Bash reads the user's profile. PowerShell never does. */
  login: boolean;
  tty: boolean;
  /** Variables that the profile must not bring back. */
  withheld: string[];
  /** The names of the variables that the command is started with. The profile cannot change those. */
  given: string[];
}

const POWERSHELL_START = [
  "$ProgressPreference = 'SilentlyContinue'",
  // Windows PowerShell would pipe ASCII to programs. Constrained language mode forbids the cure.
  "try { $OutputEncoding = New-Object Text.UTF8Encoding } catch {}",
  // Unlike -File, this is not subject to the execution policy.
  `Invoke-Expression (Get-Content -Raw -Encoding UTF8 -LiteralPath $env:${SCRIPT_VARIABLE})`,
].join("; ");
/**
 * Left alone, PowerShell turns every failing status into 1 or, here, into 0. `exit` drops output that is still being
 * formatted, so it serves only in constrained language mode.
 */
const POWERSHELL_END = `

if (-not $?) {
  $status = if ($LASTEXITCODE) { $LASTEXITCODE } else { 1 }
  try { $Host.SetShouldExit($status) } catch { exit $status }
}
`;

/** Git Bash's own profile must convert these variables. */
const PROFILE_OWNED = /^(PATH|TEMP|TMP|TMPDIR|SHELL|MSYSTEM.*|ORIGINAL_.*|PWD|OLDPWD|SHLVL|_)$/i;

/** Reads the profile as a login shell would, and then takes back all but what it added. */
function readProfile({ given, withheld }: ScriptOptions): string {
  const isName = (name: string) => /^[A-Za-z_]\w*$/.test(name);
  const kept = given.filter((name) => isName(name) && !PROFILE_OWNED.test(name));
  const dropped = [...withheld.filter((name) => !given.includes(name)), "CDPATH"];
  return `${kept.map((name) => `__codex_kept_${name}=\${${name}+"=$${name}"}`).join("\n")}
__codex_path=$PATH
for __codex_file in /etc/profile ~/.bash_profile ~/.bash_login ~/.profile; do
  if [ -r "$__codex_file" ]; then . "$__codex_file"; [ "$__codex_file" = /etc/profile ] || break; fi
done
\\unalias -a; set +Ceu; shopt -u expand_aliases nullglob failglob dotglob nocaseglob nocasematch globstar
unset -f cd cp ln ls mkdir mv rm git grep rg apply_patch
unset ${dropped.map(quote).join(" ")} 2>/dev/null
${kept.map((name) => `[ -z "$__codex_kept_${name}" ] || export "${name}$__codex_kept_${name}"`).join("\n")}
PATH=~/bin:/mingw64/bin:/usr/local/bin:/usr/bin:$__codex_path:$PATH
`;
}

export function scriptFile({ flavour, path: shell }: Shell, script: string, options: ScriptOptions): ScriptFile {
  refuseNul(script);
  if (flavour === "powershell") {
    const flags = ["-NoLogo", "-NoProfile", ...(options.tty ? [] : ["-NonInteractive"])];
    const argv = () => [shell, ...flags, "-Command", POWERSHELL_START];
    return { extension: "ps1", content: script + POWERSHELL_END, argv };
  }
  if (flavour === "cmd") {
    const content = `@echo off\n${script}\n`.replace(/\r?\n/g, "\r\n");
    return { extension: "cmd", content, argv: (path) => [shell, "/d", "/c", "call", path] };
  }
  const profile = options.login ? readProfile(options) : "";
  return {
    extension: "sh",
    content: `unset ${SCRIPT_VARIABLE}\n${profile}__codex_script=${quote(script)}\n`,
    argv: () => [
      shell,
      "--noprofile",
      options.login ? "-lc" : "-c",
      `. "$${SCRIPT_VARIABLE}"; eval "\${__codex_script?}"`,
      "bash",
    ],
  };
}

/** Quotes the words so that a program's C runtime splits them back as they were. */
export function commandLine(argv: string[]): string {
  const quoted = (word: string) => `"${word.replace(/(\\*)"/g, '$1$1\\"').replace(/(\\+)$/, "$1$1")}"`;
  return argv.map((word) => (/^[\w\\/:.-]+$/.test(word) ? word : quoted(word))).join(" ");
}
