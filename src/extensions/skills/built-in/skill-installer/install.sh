#!/bin/sh
# Lists or installs the skills of a Git repository or a folder. A skill arrives whole or not at all, and replaces nothing.
set -eu
unset CDPATH GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE

fail() {
  printf 'error: %s\n' "$1" >&2
  exit 1
}

usage="usage: install.sh [--ref REF] [--into FOLDER] SOURCE [SKILL...]"
ref=
into=${CODEX_HOME:-$HOME/.codex}/skills
while :; do
  case ${1-} in
    --ref) ref=${2:?$usage} && shift 2 ;;
    --into) into=${2:?$usage} && shift 2 ;;
    "" | -*) fail "$usage" ;;
    *) break ;;
  esac
done
source=${1%/}
shift

clone=
staged=
trap 'rm -rf -- ${clone:+"$clone"} ${staged:+"$staged"}' EXIT
trap 'exit 1' HUP INT TERM

if [ -d "$source" ]; then source=$(cd "$source" && pwd -P); fi
if [ -d "$source" ] && [ -z "$ref" ]; then
  root=$source
else
  case $source in
    *:* | /*) url=$source ;;
    [!.]*/*) url=https://github.com/${source%.git}.git ;;
    *) fail "$source is not a folder, an owner/repo or a Git URL." ;;
  esac
  clone=$(mktemp -d)
  root=$clone
  git init --quiet "$clone"
  GIT_TERMINAL_PROMPT=0 git -C "$clone" fetch --quiet --depth 1 -- "$url" "${ref:-HEAD}" || fail "Git could not fetch $source."
  git -C "$clone" checkout --quiet FETCH_HEAD
fi

skills=$(cd "$root" && find . \( -name .git -o -name node_modules \) -prune -o -name SKILL.md -type f -print | sed 's|/SKILL\.md$||; s|^\./||' | sort)
[ -n "$skills" ] || fail "$source holds no SKILL.md."

if [ $# -eq 0 ]; then
  printf '%s\n' "$skills" | while IFS= read -r path; do
    # A description may go on over indented lines.
    about=$(awk '{ sub(/\r$/, "") } found && !/^[ \t]/ { exit } sub(/^description: *([>|][-+]?)?/, "") { found = 1 } found && NF { $1 = $1; printf " %s", $0 }' <"$root/$path/SKILL.md")
    printf '%s:%.300s\n' "$path" "$about"
  done
  exit
fi

for wanted; do
  wanted=${wanted%/SKILL.md}
  wanted=${wanted%/}
  wanted=${wanted#./}
  path=$(printf '%s\n' "$skills" | grep -Fx -e "$wanted" || printf '%s\n' "$skills" | wanted=$wanted awk -F/ '$NF == ENVIRON["wanted"]')
  [ -n "$path" ] || fail "$source has no skill $wanted. Leave out the name to list them."
  [ "$(printf '%s\n' "$path" | wc -l)" -eq 1 ] || fail "Several skills are named $wanted. Give one of these paths: $path"
  name=${path##*/}
  if [ "$path" = . ]; then name=$(basename "${source##*:}" .git); fi
  case $name in .*) fail "$name starts with a dot, so it would never be found." ;; esac
  if [ -e "$into/$name" ] || [ -L "$into/$name" ]; then fail "$into/$name is already there, and was left as it is."; fi
  # A link could lead a model to any of the user's files.
  [ -z "$(find "$root/$path" -name .git -prune -o -type l -print)" ] || fail "$path holds a symbolic link, so it was not installed."
  mkdir -p -- "$into"
  staged=$(mktemp -d "$into/.installing-XXXXXX")
  cp -R -- "$root/$path/." "$staged/$name"
  rm -rf -- "$staged/$name/.git"
  mv -- "$staged/$name" "$into/"
  rmdir -- "$staged"
  printf 'Installed %s\n' "$into/$name/SKILL.md"
done
