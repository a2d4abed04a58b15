// Images that join the draft: by a path that was pasted or picked, or from the clipboard.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { UserError } from "../../host/errors.ts";
import type { UserInput } from "../../protocol/items.ts";
import type { ComposerOptions } from "./options.ts";

type Host = ComposerOptions["host"];

/** The image that a text names. A terminal drops a file as a URL, in quotes, or with its spaces escaped. */
export function imageNamed(text: string, cwd: string, { home, platform }: Host): UserInput | undefined {
  const name = text.trim().replace(/^(["'])(.*)\1$/, "$2");
  if (name.length > 4096 || !/^.+\.(png|jpe?g|gif|webp)$/i.test(name)) return undefined;
  try {
    const plain = platform === "win32" ? name : name.replace(/\\(.)/g, "$1");
    const path = name.startsWith("file://")
      ? fileURLToPath(name)
      : resolve(
          cwd,
          plain.replace(/^~(?=\/)/, () => home),
        );
    // Merely checking a network path would make Windows sign in to that machine.
    if (path.startsWith("\\\\") && !path.startsWith(cwd)) return undefined;
    return statSync(path).isFile() ? { type: "localImage", path } : undefined;
  } catch {
    return undefined;
  }
}

async function readLinuxClipboard({ env }: Host): Promise<Bun.Image | null> {
  const [name = "", ...args] = env.WAYLAND_DISPLAY
    ? ["wl-paste", "--type", "image/png"]
    : ["xclip", "-selection", "clipboard", "-target", "image/png", "-out"];
  const program = Bun.which(name, { PATH: env.PATH });
  if (!program) throw new UserError(`Pasting an image needs ${name}. Install it, or paste the image's path.`);
  const child = Bun.spawn([program, ...args], { env, stderr: "ignore", timeout: 5000 });
  const bytes = await child.stdout.bytes();
  return (await child.exited) === 0 && bytes.length > 0 ? new Bun.Image(bytes) : null;
}

/** The clipboard's image as a data URL, so that no file is left behind. */
export async function clipboardImage(host: Host): Promise<UserInput> {
  const image = host.platform === "linux" ? await readLinuxClipboard(host) : Bun.Image.fromClipboard();
  if (!image) throw new UserError("There is no image on the clipboard.");
  const url = await image.resize(2048, 2048, { fit: "inside", withoutEnlargement: true }).png().dataurl();
  return { type: "image", url };
}
