// `codex completion`. Each shell's script only asks `codex completion candidates`, so it never falls out of date.
import { STDOUT, write } from "../../exec/stdio.ts";
import { type Command, defineCommand, type Subcommand } from "../command.ts";
import { configFlags } from "../shared-flags.ts";
import { candidatesAfter } from "./candidates.ts";

const BASH = `_codex() {
  local word rest
  COMPREPLY=()
  while read -r word rest; do COMPREPLY+=("$word"); done < <(
    codex completion candidates "--typed=$2" -- "\${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null
  )
}
complete -o default -F _codex codex
`;

const ZSH = `#compdef codex
_codex() {
  local -a found
  found=(\${(f)"$(codex completion candidates "--typed=$PREFIX" -- "\${(@)words[2,CURRENT-1]}" 2>/dev/null)"})
  found=("\${(@)found/$'\\t'/:}")
  if (( $#found )); then _describe codex found; else _files; fi
}
if [[ $funcstack[1] == _codex ]]; then _codex; else compdef _codex codex; fi
`;

const FISH = `function __codex_candidates
  set -l typed (commandline -ct)
  set -l words (commandline -opc)
  set -e words[1]
  set -l found (codex completion candidates "--typed=$typed" -- $words 2>/dev/null)
  if set -q found[1]; printf '%s\\n' $found; else; __fish_complete_path "$typed"; end
end
complete -c codex -f -a '(__codex_candidates)'
`;

const POWERSHELL = `Register-ArgumentCompleter -Native -CommandName codex -ScriptBlock {
  param($typed, $line, $cursor)
  $before = $line.CommandElements | Select-Object -Skip 1 | Where-Object { $_.Extent.EndOffset -lt $cursor }
  $words = @($before | ForEach-Object { $_.Extent.Text })
  codex completion candidates "--typed=$typed" '--' @words 2>$null | ForEach-Object {
    $word, $description = $_ -split "\`t"
    [System.Management.Automation.CompletionResult]::new($word, $word, 'ParameterValue', $description)
  }
}
`;

function print(text: string): number {
  write(STDOUT, text);
  return 0;
}

function scriptFor(shell: string, script: string): Subcommand {
  const command = defineCommand({ flags: configFlags, run: async () => print(script) });
  return { description: `Print the script for ${shell}`, load: async () => command };
}

export function completion(root: Subcommand): Command {
  const candidates = defineCommand({
    flags: { typed: { type: "string", description: "The start of the word to complete" } },
    operands: [{ name: "words", description: "The words before it", rest: true }],
    async run({ flags, operands }) {
      const found = await candidatesAfter(root, operands, flags.typed ?? "");
      return print(found.map((candidate) => `${candidate.join("\t")}\n`).join(""));
    },
  });
  return defineCommand({
    flags: configFlags,
    subcommands: {
      bash: scriptFor("Bash, which is the default", BASH),
      zsh: scriptFor("zsh", ZSH),
      fish: scriptFor("fish", FISH),
      powershell: scriptFor("PowerShell", POWERSHELL),
      candidates: { description: "List what may come next", hidden: true, load: async () => candidates },
    },
    run: async () => print(BASH),
  });
}
