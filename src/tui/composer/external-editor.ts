// Edits the draft in the person's own editor.
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { UserError } from "../../host/errors.ts";
import type { Field } from "./field.ts";
import type { ComposerOptions } from "./options.ts";

/** As with Git, the setting is a command line, so `code --wait` works. The path is an argument, never a part of it. */
function editorCommand(editor: string, path: string, platform: NodeJS.Platform): string[] {
  if (platform !== "win32") return ["/bin/sh", "-c", `${editor} "$1"`, "sh", path];
  const [name = "", ...args] = Array.from(editor.matchAll(/"([^"]*)"|\S+/g), ([word, quoted]) => quoted ?? word);
  return [Bun.which(name) ?? name, ...args, path];
}

async function editText(text: string, { host, cwd, releaseTerminal }: ComposerOptions): Promise<string> {
  const { env, platform } = host;
  const editor = env.VISUAL?.trim() || env.EDITOR?.trim() || (platform === "win32" ? "notepad" : "vi");
  // Not in the temporary folder, where a sandboxed command could change the draft.
  const folder = join(host.codexHome, "editor");
  const path = join(folder, `${Bun.randomUUIDv7()}.md`);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(path, text, { mode: 0o600 });
  try {
    const command = editorCommand(editor, path, platform);
    const status = await releaseTerminal(
      () => Bun.spawn(command, { cwd: cwd(), env, stdio: ["inherit", "inherit", "inherit"] }).exited,
    );
    if (status !== 0) {
      throw new UserError(
        `The editor (${editor}) ended with status ${status}, so the draft is unchanged. VISUAL or EDITOR names the editor.`,
      );
    }
    return (await Bun.file(path).text()).replaceAll("\r\n", "\n").trimEnd();
  } finally {
    await rm(path, { force: true });
  }
}

/** Pastes are written out. An image stays for as long as its label does. */
export async function editInExternalEditor({ buffer, attachments }: Field, options: ComposerOptions): Promise<void> {
  const images = attachments.toInput(buffer.text).filter(({ type }) => type !== "text");
  const text = await editText(attachments.expand(buffer.text), options);
  buffer.set(attachments.toDraft([...images, { type: "text", text }], { dropUnnamed: true }));
}
