// What a call to a server comes to: an item for the person, and an output of bounded size for the model.
import * as v from "valibot";
import { messageOf, UserError } from "../../host/errors.ts";
import { parseJsonAs } from "../../host/lenient.ts";
import { textPart } from "../../model/history.ts";
import { fitImage } from "../../model/images.ts";
import type { ContentPart, JsonObject, ToolOutput } from "../../protocol/history.ts";
import type { McpResult } from "../../protocol/items.ts";
import type { CallContext } from "../../tools/tool.ts";

const MOST_IMAGES = 20;

const ResultSchema = v.looseObject({ content: v.nullish(v.array(v.looseObject({ type: v.string() })), []) });
const Text = v.object({ type: v.literal("text"), text: v.string() });
const Picture = v.object({ type: v.literal("image"), data: v.string() });

type CallResult = McpResult & JsonObject;

export function readResult(raw: JsonObject): CallResult {
  const result = v.safeParse(ResultSchema, raw);
  if (result.success) return result.output as CallResult;
  throw new UserError("The server's answer is not the result of a tool.");
}

export const asResult = (text: string): CallResult => ({ content: [{ type: "text", text }] });

/** Base64 means nothing to a model. */
export function withoutBinary(value: unknown): string {
  return JSON.stringify(value, function (key, inner) {
    return key === "blob" || (key === "data" && this.type === "audio") ? "(binary data, left out)" : inner;
  });
}

async function imagePart(data: string): Promise<ContentPart> {
  try {
    return { type: "input_image", image_url: await fitImage(Buffer.from(data, "base64")), detail: "high" };
  } catch (error) {
    return textPart(`[An image that cannot be read: ${messageOf(error)}]`);
  }
}

/** Leaves out the texts that only repeat the data. Python's SDK wraps it as `{result}`, and gives each item a text. */
function withStructured(texts: string[], structured: unknown): string[] {
  const json = JSON.stringify(structured);
  const data = JSON.parse(json);
  const values = Object.values(Object(data));
  const inner = values.length === 1 ? values[0] : data;
  const isNew = (text: string, index: number) => {
    const said = parseJsonAs(v.unknown(), text);
    const known = [data, inner, Array.isArray(inner) ? inner[index] : inner];
    const isSaid = (value: unknown) => text === value || (said !== undefined && Bun.deepEquals(said, value));
    return text.trim() !== "" && !known.some(isSaid);
  };
  return [...texts.filter(isNew), json];
}

export async function outputOf(result: CallResult, seconds: number, { forModel }: CallContext): Promise<ToolOutput> {
  const { content, structuredContent: structured } = result;
  const pictures = content.flatMap((block) => (v.is(Picture, block) ? block.data : []));
  const texts = content.flatMap((block) =>
    v.is(Text, block) ? block.text : v.is(Picture, block) ? [] : withoutBinary(block),
  );
  const body = (structured === undefined || structured === null ? texts : withStructured(texts, structured)).join("\n");
  const text = `Wall time: ${seconds.toFixed(4)} seconds\nOutput:\n${forModel(body)}`;
  if (pictures.length === 0) return text;
  const rest = pictures.length > MOST_IMAGES ? `\n[Only the first ${MOST_IMAGES} images follow.]` : "";
  return [textPart(text + rest), ...(await Promise.all(pictures.slice(0, MOST_IMAGES).map(imagePart)))];
}
