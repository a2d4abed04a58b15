#!/bin/sh
# Installs codEx on Linux: curl -fsSL <repository>/releases/latest/download/install.sh | sh
# Nothing runs before the last line, so a download of this script that is cut short does nothing. However the
# installer ends, `codex` is the old version or the new one. docs/install.md lists the variables that it reads.

fail() {
  printf 'error: %s\n' "$1" >&2
  exit 1
}

# header NAME: the number that the last answer gave for it, if any.
header() {
  tr -d '\r' <"$scratch/transcript" | grep -i "^ *$1: *[0-9]\{1,12\} *$" | tail -n 1 | sed 's/.*: *0*\([0-9]\)/\1/'
}

# GitHub gives 403 or 429 for a rate limit. It names a reset time in every answer, which counts once nothing remains.
reason_for_failure() {
  status=$(sed -n 's|^ *HTTP/[0-9.]* \([0-9]*\).*|\1|p' "$scratch/transcript" | tail -n 1)
  seconds=$(header retry-after)
  if [ -z "$seconds" ] && [ "$(header x-ratelimit-remaining)" = 0 ]; then
    reset=$(header x-ratelimit-reset)
    seconds=$((${reset:-0} - $(date +%s)))
  fi
  case $status:$seconds in
    429:* | 403:?*)
      minutes=$(((${seconds:-0} + 59) / 60))
      if [ "$minutes" -gt 1 ]; then when="$minutes minutes"; else when="a minute"; fi
      echo "GitHub's rate limit for your network address is used up. Try again in $when."
      ;;
    404:*) echo "the server answered with status 404, so no such release or file is published." ;;
    [45]*) echo "the server answered with status $status." ;;
    *) grep . "$scratch/transcript" | tail -n 1 ;;
  esac
}

# fetch URL FILE
fetch() {
  case $1 in https:*) redirects='=https' ;; *) redirects='=http,https' ;; esac
  (
    # In blocks of 512 bytes: 256 MB.
    ulimit -f 524288
    if command -v curl >/dev/null; then
      curl -fsSL -D - --proto-redir "$redirects" --max-filesize 256M --speed-limit 1 --speed-time 60 -o "$2" -- "$1"
    else
      wget -S -O "$2" -- "$1"
    fi
  ) >"$scratch/transcript" 2>&1 || fail "Cannot download $1: $(reason_for_failure)"
}

check_system() {
  [ "$(uname -sm)" = "Linux x86_64" ] || fail "This installer is for Linux on x86-64, not $(uname -sm)."
  command -v curl >/dev/null || command -v wget >/dev/null || fail "The installer needs curl or wget."
  for tool in tar gzip sha256sum flock; do
    command -v "$tool" >/dev/null || fail "The installer needs $tool."
  done
  # Asks the libc in use, since a glibc system may have musl installed too.
  case $(ldd --version 2>&1) in
    *musl*) target=x86_64-unknown-linux-musl ;;
    *) target=x86_64-unknown-linux-gnu ;;
  esac
}

find_release() {
  # The build fills this in.
  repository=""
  api=${CODEX_API_BASE_URL:-${repository:+https://api.github.com/repos/${repository#https://github.com/}}}
  downloads=${CODEX_RELEASES_BASE_URL:-${repository:+$repository/releases/download}}
  version=${CODEX_RELEASE:-latest}
  if [ -z "$downloads" ] || { [ -z "$api" ] && [ "$version" = latest ]; }; then
    fail "This install.sh does not know where releases are published. Use the one from a release, or set
  CODEX_API_BASE_URL=https://api.github.com/repos/OWNER/NAME
  CODEX_RELEASES_BASE_URL=https://github.com/OWNER/NAME/releases/download"
  fi
  if [ "$version" = latest ]; then
    fetch "${api%/}/releases/latest" "$scratch/latest"
    version=$(tr -d '\r\n' <"$scratch/latest" | sed -n 's/.*"tag_name" *: *"\([^"]*\)".*/\1/p')
    case ${version%%+*} in
      *.*.*-*) fail "The latest release is a prerelease. To install it all the same, set CODEX_RELEASE=$version." ;;
    esac
  fi
  version=${version#rust-}
  version=${version#v}
  case $version in
    *[!0-9A-Za-z.+-]*) ;;
    [0-9]*.[0-9]*.[0-9]*) return ;;
  esac
  fail "The release \"${CODEX_RELEASE:-latest}\" does not name a version such as 0.160.0."
}

download() {
  url=${downloads%/}/rust-v$version/codex-$target.tar.gz
  archive=$scratch/archive
  printf 'Downloading codEx %s for %s\n' "$version" "$target"
  fetch "$url.sha256" "$archive.sha256"
  fetch "$url" "$archive"
  digest=$(sha256sum <"$archive" | cut -c1-64)
  grep -qi "$digest" "$archive.sha256" || fail "$url does not match its checksum. Nothing was installed."

  limit=536870912
  [ "$(gzip -dc "$archive" | head -c $limit | wc -c)" -lt $limit ] || fail "$url unpacks to over 512 MB."
  tar -tvzf "$archive" >"$scratch/entries" 2>"$scratch/complaints" || fail "$url is not a readable archive."
  # BusyBox's tar mends a bad path, and only complains.
  if [ -s "$scratch/complaints" ] || grep -Eq '^[^-d]| -> |[ /]\.\.(/|$)| /' "$scratch/entries"; then
    fail "$url holds a link, or a path that leaves the package."
  fi
}

stage() {
  staged=$release.new
  rm -rf "$staged"
  mkdir -p "$staged"
  tar -xzf "$archive" -C "$staged" --no-same-owner --no-same-permissions || fail "Cannot unpack into $staged."
  [ -f "$staged/codex-package.json" ] || fail "$url holds no codex-package.json, so it is not a codEx package."
  if ! answer=$("$staged/bin/codex" --version 2>&1 </dev/null 9>&-); then
    case $answer in
      *libstdc++*) fail "codEx needs libstdc++. Install it (on Alpine: apk add libstdc++) and try again." ;;
      *) fail "The new codEx does not start here, so nothing was installed: $answer" ;;
    esac
  fi
  case " $answer " in
    *" $version "*) ;;
    *) fail "$url does not hold version $version, so nothing was installed. Its program says: $answer" ;;
  esac
  # `codex update` reads this to notice a fix that has the same version.
  echo "$digest" >"$staged/codex-archive.sha256"
  sync -f "$staged" 2>/dev/null || sync
}

# link TARGET FOLDER NAME, in one step. Naming only the folder keeps mv from following a link that is there.
link() {
  rm -rf "$2/.codex-link"
  mkdir "$2/.codex-link"
  ln -s "$1" "$2/.codex-link/$3"
  mv -f "$2/.codex-link/$3" "$2/"
  rmdir "$2/.codex-link"
}

leads_to_release() {
  [ -f "$1" ] && [ "$(readlink -f -- "$1")" = "$release/bin/codex" ]
}

activate() {
  # A script cannot exchange two folders, so a copy stands in while the release in use is replaced.
  if leads_to_release "$standalone/current/bin/codex" || leads_to_release "$commands/codex"; then
    rm -rf "$release.spare"
    cp -Rp "$release" "$release.spare"
    link "$release.spare" "$standalone" current
    link "$standalone/current/bin/codex" "$commands" codex
  fi
  rm -rf "$release"
  mv "$staged" "$release"
  # A flat install has its program at the top of the release, so `codex` goes straight to the new one for a moment.
  link "$release/bin/codex" "$commands" codex
  link "$release" "$standalone" current
  link "$standalone/current/bin/codex" "$commands" codex
  rm -rf "$release.spare" "$release.old"
}

main() {
  set -eu
  staged=
  check_system
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch" ${staged:+"$staged"}' EXIT
  trap 'exit 1' HUP INT TERM
  find_release
  download

  home=${CODEX_HOME:-$HOME/.codex}
  commands=${CODEX_INSTALL_DIR:-$HOME/.local/bin}
  (umask 077 && mkdir -p -- "$home")
  mkdir -p -- "$home/packages/standalone/releases" "$commands"
  standalone=$(readlink -f -- "$home/packages/standalone")
  release=$(readlink -f "$standalone/releases")/$version-$target
  # `codex update` takes this lock too. The kernel frees it however its holder ends.
  exec 9>>"$standalone/install.lock"
  flock -n 9 || { echo "Waiting for another install to finish" && flock 9; }
  stage
  activate

  printf 'Installed codEx %s as %s/codex\n' "$version" "$commands"
  found=$(command -v codex) || found=
  if ! leads_to_release "$found"; then
    printf 'To run it as codex, put %s %s.\n' "$commands" "on your PATH${found:+, ahead of $found}"
  fi
}

{ main; }
