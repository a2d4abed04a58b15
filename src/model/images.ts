// Prepares an image for a model. It is decoded first, because a broken one in the history would fail every later request.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { codeOf, messageOf, UserError } from "../host/errors.ts";
import type { UserInput } from "../protocol/items.ts";

const MAX_FILE_MB = 50;
const MAX_PIXELS = 16_383 ** 2;
/** The service counts an image in square patches, and refuses one that has too many. */
const PATCH_SIDE = 32;
const LIMITS = { high: { side: 2048, patches: 2500 }, original: { side: 6000, patches: 10_000 } };
const SENT_AS_THEY_ARE = ["png", "jpeg", "webp"];

export type ImageDetail = keyof typeof LIMITS;

/** The longest side, in pixels, at which an image of this shape is within the limits. */
function longestSideFor(width: number, height: number, detail: ImageDetail): number {
  const ratio = Math.min(width, height) / Math.max(width, height);
  const patchesAt = (side: number) => Math.ceil(side / PATCH_SIDE) * Math.ceil((side * ratio) / PATCH_SIDE);
  let { side } = LIMITS[detail];
  while (patchesAt(side) > LIMITS[detail].patches) side--;
  return side;
}

/** Returns a data URL. */
export async function fitImage(bytes: Uint8Array, detail: ImageDetail = "high"): Promise<string> {
  const { width, height, format } = await new Bun.Image(bytes, { maxPixels: MAX_PIXELS }).metadata().catch((error) => {
    throw codeOf(error) === "ERR_IMAGE_TOO_MANY_PIXELS" ? new Error(`it has over ${MAX_PIXELS} pixels`) : error;
  });
  const side = longestSideFor(width, height, detail);
  if (Math.max(width, height) <= side && SENT_AS_THEY_ARE.includes(format)) {
    await new Bun.Image(bytes).resize(1, 1).png().bytes();
    return `data:image/${format};base64,${bytes.toBase64()}`;
  }
  const fitted = new Bun.Image(bytes).resize(side, side, { fit: "inside", withoutEnlargement: true });
  return (format === "jpeg" ? fitted.jpeg({ quality: 85 }) : fitted.png()).dataurl();
}

export async function loadImage(path: string, detail?: ImageDetail): Promise<string> {
  try {
    const stat = statSync(path, { throwIfNoEntry: false });
    if (!stat?.isFile()) throw new Error(stat ? "it is not a file" : "there is no such file");
    if (stat.size > MAX_FILE_MB * 2 ** 20) throw new Error(`it is larger than ${MAX_FILE_MB} MB`);
    return await fitImage(await Bun.file(path).bytes(), detail);
  } catch (error) {
    throw new UserError(`Cannot use ${path} as an image: ${messageOf(error)}`);
  }
}

/** Puts the images of a message into it, so that it no longer depends on their files. */
export function withImagesInline(input: UserInput[], cwd: string): Promise<UserInput[]> {
  const inline = async (part: UserInput): Promise<UserInput> =>
    part.type === "localImage" ? { type: "image", url: await loadImage(resolve(cwd, part.path)) } : part;
  return Promise.all(input.map(inline));
}
