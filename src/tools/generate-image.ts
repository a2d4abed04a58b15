// Makes or edits an image with OpenAI's image model. A file that it takes as a reference obeys the sandbox's policy.
import { resolve } from "node:path";
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import { resolveLinks } from "../host/paths.ts";
import type { JsonSchema } from "../protocol/tool.ts";
import type { Shells } from "../shell/terminals.ts";
import type { ToolResult } from "./outcome.ts";
import { type CallContext, jsonTool, type Tool } from "./tool.ts";

const MAX_REFERENCES = 5;

export interface ImageOrder {
  prompt: string;
  isTransparent: boolean;
  /** The images to edit are these files, or else this many of the conversation's latest. */
  paths: string[];
  latest: number;
}

export type GenerateImage = (order: ImageOrder, context: CallContext) => Promise<ToolResult>;

/** The service may pin this tool's schema, so it is declared as Codex declares it. */
const SCHEMA: JsonSchema = {
  type: "object",
  properties: {
    num_last_images_to_include: { type: ["integer", "null"] },
    prompt: { type: "string" },
    referenced_image_paths: { type: ["array", "null"], items: { type: "string", description: "An image file." } },
    transparent_background: { type: "boolean", description: "The default is false." },
  },
  required: ["prompt"],
  additionalProperties: false,
};

export const generateImageTool = (cwd: string, shells: Shells, generate: GenerateImage): Tool => ({
  ...imageTool(cwd, shells, generate),
  input: { kind: "json", schema: SCHEMA },
});

const imageTool = (cwd: string, shells: Shells, generate: GenerateImage): Tool =>
  jsonTool({
    namespace: "image_gen",
    name: "imagegen",
    description: `Makes a picture from a description, or edits pictures, when the user asks for one. It can take minutes. To edit, give up to ${MAX_REFERENCES} files, or the number of the conversation's latest images, but not both. Draw diagrams and icons that belong in code as code.`,
    returns: "{ image_url: string; output_hint: string } /* pass it to generatedImage() */",
    parameters: {
      num_last_images_to_include: v.optional(
        v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(MAX_REFERENCES)),
      ),
      prompt: v.string(),
      referenced_image_paths: v.optional(v.array(v.string())),
      transparent_background: v.optional(v.boolean()),
    },
    async run(input, context) {
      const { prompt, referenced_image_paths: given = [], num_last_images_to_include: latest = 0 } = input;
      if (!prompt.trim()) throw new UserError("The prompt is empty.");
      if (given.length > MAX_REFERENCES) throw new UserError(`Give at most ${MAX_REFERENCES} referenced_image_paths.`);
      if (given.length > 0 && latest > 0) {
        throw new UserError("Give referenced_image_paths or num_last_images_to_include, but not both.");
      }
      const paths = given.map((path) => resolveLinks(resolve(cwd, shells.pathOf(path))));
      const order = { prompt, isTransparent: input.transparent_background ?? false, paths, latest };
      return { does: "readFiles", paths, finish: () => generate(order, context) };
    },
  });
