// Copies text through the terminal, which works over SSH, and also through a program, as many terminals ignore that.
import { printable } from "../../host/printable.ts";
import type { Terminal } from "./terminal.ts";

/** The clipboard programs. Each runs when its variable is set. */
const COPIERS: [variable: string, program: string, ...args: string[]][] = [
  ["TMUX", "tmux", "load-buffer", "-w", "-"],
  ["WAYLAND_DISPLAY", "wl-copy"],
  ["DISPLAY", "xclip", "-selection", "clipboard"],
  ["DISPLAY", "xsel", "--clipboard", "--input"],
];

/** The person's PATH is not used, because it may lead through a folder that the model can write to. */
const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/run/current-system/sw/bin";

/** Control characters leave as escapes, since whatever the text is pasted into could act on them. */
export async function copyToClipboard(text: string, terminal: Terminal): Promise<void> {
  const bytes = Buffer.from(printable(text));
  terminal.write(`\x1b]52;c;${bytes.toString("base64")}\x07`);
  const runs = COPIERS.map(([variable, name, ...args]) => {
    const program = process.env[variable] && Bun.which(name, { PATH: SYSTEM_PATH });
    if (!program) return undefined;
    return Bun.spawn([program, ...args], { stdin: bytes, stdout: "ignore", stderr: "ignore", timeout: 2000 }).exited;
  });
  await Promise.all(runs);
}
