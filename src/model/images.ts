// Prepares an image for a model. It is decoded first, because a broken one in the history would fail every later request.
import { statSync } from "node:fs";
import { codeOf, messageOf, UserError } from "../host/errors.ts";

const MAX_FILE_MB = 50;
const MAX_PIXELS = 16_383 ** 2;
const LONGEST_SIDE = { high: 2048, original: 6000 };
const SENT_AS_THEY_ARE = ["png", "jpeg", "webp"];

export type ImageDetail = keyof typeof LONGEST_SIDE;

/** Returns a data URL. */
export async function fitImage(bytes: Uint8Array, detail: ImageDetail = "high"): Promise<string> {
  const { width, height, format } = await new Bun.Image(bytes, { maxPixels: MAX_PIXELS }).metadata().catch((error) => {
    throw codeOf(error) === "ERR_IMAGE_TOO_MANY_PIXELS" ? new Error(`it has over ${MAX_PIXELS} pixels`) : error;
  });
  const side = LONGEST_SIDE[detail];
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
