// Every command that a script can be seen to run: behind redirects, substitutions, loops, wrappers and nested shells.
// What a variable or a file holds cannot be seen; that is what the sandbox is for.
import { basename } from "node:path";
import type { ParsedScript } from "./bash.ts";
import { checkWordCount } from "./limits.ts";
import { plainCommands } from "./plain.ts";
import { decodeEscapes } from "./words.ts";
import { unwrap } from "./wrappers.ts";

/** Returns false only if no spelling of any of `programs` is in the script, which spares most scripts the parser. */
function mayRun(script: string, programs: string[]): boolean {
  const names = programs.map((program) => RegExp.escape(basename(program)));
  const mention = new RegExp(String.raw`(?<!\w)(${names.join("|")})(?!\w)`, "i");
  const bare = (text: string): string => text.replace(/\\\n|\$?['"]|\\/g, "");
  return [script, bare(script), bare(decodeEscapes(script))].some((text) => mention.test(text));
}

async function read(script: string): Promise<ParsedScript> {
  const commands = plainCommands(script);
  return commands ? { commands, scripts: [], inputs: [] } : (await import("./bash.ts")).readScript(script);
}

/** Returns every command in `script` whose program is one of `programs`, and possibly others. */
export async function visibleCommands(script: string, programs: string[]): Promise<string[][]> {
  const found: string[][] = [];
  let wordCount = 0;
  // Both loops also visit what is added while they run.
  const pending = new Set([script]);
  for (const text of pending) {
    if (!mayRun(text, programs)) continue;
    const { commands, scripts, inputs } = await read(text);
    let runsInput = false;
    for (const words of commands) {
      wordCount += words.length;
      checkWordCount(wordCount);
      found.push(words);
      const inner = unwrap(words);
      commands.push(...(inner.commands ?? []));
      scripts.push(...(inner.scripts ?? []));
      runsInput ||= inner.runsInput ?? false;
      if (words[0] !== "echo" && words[0] !== "printf") continue;
      // Whether escapes are decoded depends on the shell and the options.
      const printed = words.slice(1).join(" ");
      inputs.push(printed, decodeEscapes(printed));
    }
    for (const each of runsInput ? [...scripts, ...inputs] : scripts) pending.add(each);
  }
  return found;
}
