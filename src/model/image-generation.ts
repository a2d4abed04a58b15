// Asks OpenAI's image model for one picture.
import * as v from "valibot";
import type { Connection } from "./connection.ts";

const TIME_LIMIT_MS = 600_000;

const Generated = v.object({ data: v.looseTuple([v.object({ b64_json: v.pipe(v.string(), v.nonEmpty()) })]) });

export interface ImageRequest {
  turnId: string;
  prompt: string;
  isTransparent: boolean;
  /** The data URLs of the images to edit. */
  references: string[];
}

/** Resolves to the picture in base64. */
export async function requestImage(
  connection: Connection,
  { turnId, prompt, isTransparent, references }: ImageRequest,
  signal: AbortSignal,
): Promise<string> {
  const isEdit = references.length > 0;
  const body = {
    images: isEdit ? references.map((image_url) => ({ image_url })) : undefined,
    prompt,
    background: isTransparent ? "transparent" : "opaque",
    model: "gpt-image-2",
    quality: "auto",
    size: "auto",
  };
  const call = { headers: { "x-codex-image-turn-id": turnId }, body, timeLimitMs: TIME_LIMIT_MS };
  const path = isEdit ? "images/edits" : "images/generations";
  const { value } = await connection.call(
    (access) => ({ ...call, url: connection.url(path, access) }),
    Generated,
    signal,
  );
  return value.data[0].b64_json;
}
