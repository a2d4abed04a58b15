import { resolve } from "node:path";
import * as v from "valibot";
import { resolveLinks } from "../host/paths.ts";
import { loadImage } from "../model/images.ts";
import { accessTo } from "../sandbox/policy.ts";
import { Declined, described, jsonTool, type Tool } from "./tool.ts";

export const viewImageTool: Tool = jsonTool({
  name: "view_image",
  description: "Shows you an image file from this machine.",
  returns: "{ image_url: string; detail: string } /* pass it to image() */",
  parameters: {
    path: described(v.string(), "The file."),
    detail: v.optional(described(v.picklist(["high", "original"]), "high, the default, fits it into 2048 pixels.")),
  },
  async run({ path: given, detail = "high" }, context) {
    const path = resolveLinks(resolve(context.config.cwd, context.shells.pathOf(given)));
    if (accessTo(context.guard.sandbox, path) === "deny") throw new Declined(`The sandbox forbids reading ${path}.`);
    const image = { image_url: await loadImage(path, detail), detail };
    context.report({ type: "item/completed", item: { type: "imageView", id: context.itemId, path } });
    return { output: [{ type: "input_image", ...image }], value: image };
  },
});
