// What the user's profile adds to a command's environment. The profile runs away from the repository, and the result
// stays in memory, where no command can change it. What makes a shell interactive, such as aliases and `noclobber`,
// is left behind, so that a command behaves as a script does.
import { readFileSync } from "node:fs";
import { memoryFile } from "../sandbox/libc.ts";
import type { Variables } from "./environment.ts";
import type { Guardian } from "./guardian.ts";
import type { Shell } from "./invocation.ts";
import { withProfileAdditions } from "./profile-additions.ts";

export interface Login {
  env: Variables;
  /** Shell code that restores functions and the umask. */
  prelude: string;
}

const TIME_LIMIT_MS = 5000;

/** Functions that a shell calls by itself, and those that would stand in for the programs that codEx brings. */
const UNWANTED_FUNCTIONS = "chpwd|zshexit|TRAP*|command_not_found_handle*|rg|apply_patch";

/** Drops each function that would stand in for a built-in or a system program, as `cp() { command cp -i "$@"; }` does. */
const dropFunctions = (names: string, isBuiltIn: string): string => `for __codex_name in ${names}; do
  case $__codex_name in ${UNWANTED_FUNCTIONS}) ;; *)
    [[ -x /usr/bin/$__codex_name || -x /bin/$__codex_name ]] || ${isBuiltIn} || continue
  esac
  builtin unset -f -- "$__codex_name"
done`;

/** `setup` reads the file that a login shell skips unless it is interactive. `describe` prints the prelude. */
const DIALECTS: Record<string, { setup: string; describe: string }> = {
  bash: {
    setup: ". ~/.bashrc",
    describe: [
      `__codex_builtins=" $(builtin compgen -b) "`,
      dropFunctions(
        "$(builtin compgen -A function)",
        `[[ $__codex_builtins = *[[:space:]]"$__codex_name"[[:space:]]* ]]`,
      ),
      // Functions may use extended patterns, which must be on as they are read.
      "builtin echo shopt -s extglob; builtin declare -f; builtin shopt -p extglob",
    ].join("\n"),
  },
  zsh: {
    setup: `. "\${ZDOTDIR:-$HOME}/.zshrc"`,
    describe: [
      dropFunctions(`\${(k)functions}`, `(( \${+builtins[$__codex_name]} ))`),
      "builtin typeset -p fpath; builtin typeset -f",
    ].join("\n"),
  },
};

/** A profile that hangs, exits or starts another shell leaves `env` as it is. */
export async function captureLogin(shell: Shell, env: Variables, guardian: Guardian): Promise<Login> {
  using files = new DisposableStack();
  const output = memoryFile(files);
  const { setup = "", describe = "" } = DIALECTS[shell.name] ?? {};
  const mark = crypto.randomUUID();
  const printMarker = `command printf %s ${mark}`;
  const steps = [
    setup,
    "set +eua",
    "\\unalias -a",
    printMarker,
    describe,
    printMarker,
    "umask",
    printMarker,
    "command -p env -0",
    printMarker,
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

  const [, functions = "", umask = "", listing = "", end] = readFileSync(`/proc/self/fd/${output}`, "utf8").split(mark);
  if (end === undefined || !listing) return { env, prelude: "" };
  const captured: Variables = {};
  for (const [, name = "", value = ""] of listing.matchAll(/([^=\0]+)=([^\0]*)\0/g)) captured[name] = value;
  // The profile can make new files more private than they were at launch, but not less.
  const strictest = (Number.parseInt(umask, 8) | process.umask()).toString(8);
  return { env: withProfileAdditions(env, captured), prelude: `${functions}\numask ${strictest}\n` };
}
