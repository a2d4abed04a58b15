import { resolve } from "node:path";
import * as v from "valibot";
import { resolveLinks } from "../host/paths.ts";
import { loadImage } from "../model/images.ts";
import type { Shells } from "../shell/terminals.ts";
import type { ToolResult } from "./outcome.ts";
import { described, jsonTool, type Tool } from "./tool.ts";

export const viewImageTool = (cwd: string, shells: Shells): Tool =>
  jsonTool({
    name: "view_image",
    description: "Shows you an image file from this machine.",
    returns: "{ image_url: string; detail: string } /* pass it to image() */",
    parameters: {
      path: described(v.string(), "The file."),
      detail: v.optional(described(v.picklist(["high", "original"]), "high, the default, fits it into 2048 pixels.")),
    },
    async run({ path: given, detail = "high" }, context) {
      const path = resolveLinks(resolve(cwd, shells.pathOf(given)));
      async function finish(): Promise<ToolResult> {
        const image = { image_url: await loadImage(path, detail), detail };
        context.report({ type: "item/completed", item: { type: "imageView", id: context.itemId, path } });
        return { output: [{ type: "input_image", ...image }], value: image };
      }
      return { does: "readFiles", paths: [path], finish };
    },
  });
