#!/usr/bin/env bash
# Starts codEx from Git Bash, with Git Bash as the shell of the model's commands.

fail() {
  printf 'codex-gitbash.sh: %s\n' "$1" >&2
  exit 127
}

if [[ -z ${MSYSTEM:-} || ! -x /usr/bin/bash.exe ]]; then
  fail "this is not Git Bash. Open Git Bash, and run the script there."
fi

script=${BASH_SOURCE[0]//\\//}
[[ $script == */* ]] || script=./$script
here=${script%/*}

for program in \
  "${CODEX_GITBASH_EXE:-}" \
  "$here/codex-gitbash.exe" \
  "$here/bin/codex.exe" \
  "$here/../dist/x86_64-pc-windows-msvc/bin/codex.exe" \
  "$here/../bin/codex-gitbash.exe"; do
  if [[ -f $program && -x $program ]]; then
    export PATH=/usr/bin:/mingw64/bin:$PATH
    exec "$program" -c 'windows.agent_shell="git-bash"' "$@"
  fi
done
fail "there is no bin/codex.exe beside this script. Unpack the whole package, or set CODEX_GITBASH_EXE."
