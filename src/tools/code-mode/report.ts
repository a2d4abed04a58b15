// What the model reads about a cell: a header, then the output within its budget, then any error.
import { messageOf } from "../../host/errors.ts";
import { textPart } from "../../model/history.ts";
import { fitImage } from "../../model/images.ts";
import type { ContentPart } from "../../protocol/history.ts";
import type { CallContext } from "../tool.ts";
import { withinBudget } from "./budget.ts";
import type { CellUpdate } from "./cell.ts";
import type { Printed } from "./messages.ts";

type ForModel = CallContext["forModel"];

/** The error has a budget of its own, so that no amount of output can hide it. */
const ERROR_TOKENS = 2000;

async function partOf(printed: Printed): Promise<ContentPart> {
  if (printed.type === "text") return textPart(printed.text.toWellFormed());
  try {
    const image_url = await fitImage(Uint8Array.fromBase64(printed.base64), printed.detail);
    return { type: "input_image", image_url, detail: printed.detail };
  } catch (error) {
    return textPart(`An image is left out, because it cannot be decoded: ${messageOf(error)}`);
  }
}

export interface Progress extends CellUpdate {
  cellId: string;
  elapsedMs: number;
}

export async function report(
  { cellId, outcome, printed, elapsedMs }: Progress,
  maxTokens: number,
  forModel: ForModel,
): Promise<ContentPart[]> {
  const state = outcome?.state ?? `running with cell ID ${cellId}`;
  const header = textPart(`Script ${state}\nWall time ${(elapsedMs / 1000).toFixed(1)} seconds\nOutput:\n`);
  const parts = withinBudget(printed, maxTokens, forModel);
  if (outcome?.state === "failed") {
    parts.push({
      type: "text",
      text: `Script error:\n${forModel(outcome.error, { maxTokens: ERROR_TOKENS, isTerminalOutput: true })}`,
    });
  }
  return [header, ...(await Promise.all(parts.map(partOf)))];
}
