// Generates an image on the model's behalf, saves it without overwriting another, and shows it to the model and the person.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Config } from "../../config/config.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import { makePrivateFolder, writeAtomically } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import type { Connection } from "../../model/connection.ts";
import { imagesIn, textPart } from "../../model/history.ts";
import { requestImage } from "../../model/image-generation.ts";
import { fitImage, loadImage } from "../../model/images.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import type { ItemOf } from "../../protocol/items.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { toolOutputsFolder } from "../../sandbox/policy.ts";
import type { ImageOrder } from "../../tools/generate-image.ts";
import type { ToolResult } from "../../tools/outcome.ts";
import type { CallContext } from "../../tools/tool.ts";
import type { Turn } from "./turn.ts";

interface ImageContext {
  host: Host;
  config: Config;
  turn: Turn;
  log: ThreadLog;
  connection: Connection;
}

function latestImages(history: HistoryItem[], count: number): string[] {
  const images = imagesIn(history);
  if (images.length >= count) return images.slice(-count);
  throw new UserError(`num_last_images_to_include is ${count}, but the conversation holds ${images.length}.`);
}

/** The file is named after the call, unless the provider's id for that is taken or is no plain name. */
function imagePath(folder: string, { callId = "", itemId }: CallContext): string {
  const usual = join(folder, `${callId}.png`);
  return /^[\w-]{1,100}$/.test(callId) && !existsSync(usual) ? usual : join(folder, `${itemId}.png`);
}

export async function generateImage(
  { host, config, turn, log, connection }: ImageContext,
  { prompt, isTransparent, paths, latest }: ImageOrder,
  context: CallContext,
): Promise<ToolResult> {
  const references =
    latest > 0
      ? latestImages(log.conversation.history, latest)
      : await Promise.all(paths.map((path) => loadImage(path, "original")));
  const item: ItemOf<"imageGeneration"> = {
    type: "imageGeneration",
    id: context.itemId,
    status: "in_progress",
    revisedPrompt: prompt,
    result: "",
  };
  context.report({ type: "item/started", item });
  try {
    const request = { turnId: turn.id, prompt: log.secrets.mask(prompt), isTransparent, references };
    const result = await requestImage(connection, request, context.signal);
    const bytes = Buffer.from(result, "base64");
    const image_url = await fitImage(bytes).catch((error: unknown) => {
      throw new UserError(`The image service sent no usable image: ${messageOf(error)}`);
    });
    let savedPath: string | undefined;
    let output_hint: string;
    try {
      const path = imagePath(join(host.codexHome, "generated_images", turn.threadId), context);
      writeAtomically(path, bytes);
      savedPath = path;
      // That folder holds the images of every project, so it is hidden from commands.
      const folder = toolOutputsFolder(config, host);
      const copy = join(folder, `${turn.threadId}-${basename(path)}`);
      makePrivateFolder(folder);
      writeAtomically(copy, bytes);
      output_hint = `If the project needs the image, copy it from ${copy}. The user has it as ${path}, which the sandbox hides.`;
    } catch (error) {
      output_hint = `The image is in the conversation, but in no file that commands can read. ${messageOf(error)}`;
      turn.warn(output_hint);
    }
    context.report({ type: "item/completed", item: { ...item, status: "completed", result, savedPath } });
    return {
      output: [{ type: "input_image", image_url, detail: "high" }, textPart(output_hint)],
      value: { image_url, output_hint },
    };
  } catch (error) {
    context.report({ type: "item/completed", item: { ...item, status: "failed" } });
    throw error;
  }
}
