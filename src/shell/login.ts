// What the user's profile sets up. The profile runs once, away from the repository, and the result stays in memory,
// where no command can change it.
import { readFileSync } from "node:fs";
import { memoryFile } from "../sandbox/libc.ts";
import type { Variables } from "./environment.ts";
import type { Guardian } from "./guardian.ts";
import type { Shell } from "./invocation.ts";

export interface Login {
  env: Variables;
  /** Shell code that restores functions, options, aliases and the umask. */
  prelude: string;
}

const TIME_LIMIT_MS = 5000;
/** These describe the shell that was asked, not the user's setup. The prelude exports functions again. */
const INCIDENTAL = /^(PWD|OLDPWD|SHLVL|_|BASH_FUNC_.*)$/;

/** `setup` reads the file that a login shell skips unless it is interactive. `describe` prints the prelude. */
const DIALECTS: Record<string, { setup: string; describe: string }> = {
  bash: {
    setup: ". ~/.bashrc",
    // Functions may use extended patterns, and must be read before aliases can alter them.
    describe: "builtin echo shopt -s extglob; builtin declare -f; builtin shopt -p; builtin alias -p",
  },
  zsh: {
    setup: `. "\${ZDOTDIR:-$HOME}/.zshrc"`,
    describe:
      "builtin typeset -p fpath; builtin typeset -f; builtin alias -L; " +
      'for option in $(builtin setopt); do [[ $option = (login|errexit) ]] || builtin echo "setopt $option"; done',
  },
};

/** Debian's /etc/profile resets PATH, which would lose the virtual environment that codEx was started in. */
function mergePaths(launch: string, login: string): string {
  const [before, after] = [launch.split(":"), login.split(":")];
  const firstKept = before.findIndex((folder) => after.includes(folder));
  const leading = before.slice(0, firstKept < 0 ? undefined : firstKept);
  return [...new Set([...leading, ...after, ...before])].filter(Boolean).join(":");
}

/** A profile that hangs, exits or starts another shell leaves `env` as it is. */
export async function captureLogin(shell: Shell, env: Variables, guardian: Guardian): Promise<Login> {
  using files = new DisposableStack();
  const output = memoryFile(files);
  const { setup = "", describe = "" } = DIALECTS[shell.name] ?? {};
  const mark = crypto.randomUUID();
  const fence = `command printf %s ${mark}`;
  const steps = [
    setup,
    "set +eu",
    fence,
    describe,
    "command printf 'umask '; umask",
    fence,
    "command -p env -0",
    fence,
  ];
  const child = Bun.spawn([shell.path, "-lc", steps.join("\n")], {
    cwd: "/",
    env,
    detached: true,
    stdio: ["ignore", output, "ignore"],
  });
  guardian.watchSession(child);
  const timer = setTimeout(() => guardian.end(child), TIME_LIMIT_MS);
  await child.exited;
  clearTimeout(timer);

  const [, prelude = "", listing = "", end] = readFileSync(`/proc/self/fd/${output}`, "utf8").split(mark);
  if (end === undefined || !listing) return { env, prelude: "" };
  const captured: Variables = {};
  for (const [, name = "", value = ""] of listing.matchAll(/([^=\0]+)=([^\0]*)\0/g)) {
    if (!INCIDENTAL.test(name)) captured[name] = value;
  }
  return { env: { ...captured, PATH: mergePaths(env.PATH ?? "", captured.PATH ?? "") }, prelude };
}
