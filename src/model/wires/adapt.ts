// Leaves out of a prompt what its provider would refuse, whichever wire carries it. The stored thread keeps everything.
import type { ContentPart, HistoryItem } from "../../protocol/history.ts";
import { mapParts, textPart, withoutProviderData } from "../history.ts";
import type { Quirks } from "./quirks.ts";
import { partFor } from "./request-parts.ts";
import type { Prompt } from "./wire.ts";

export function fingerprint(value: unknown): string {
  return Bun.hash(typeof value === "string" ? value : JSON.stringify(value)).toString(36);
}

function withoutValues(prompt: Prompt, refused: ReadonlySet<string>): Prompt {
  const isRefused = (value: unknown) => value !== undefined && refused.has(fingerprint(value));
  const acceptedPart = (part: ContentPart) =>
    part.type === "input_image" && isRefused(part.image_url)
      ? textPart("[An image was here, which the provider refused.]")
      : part;
  const acceptedItem = (item: HistoryItem) =>
    "provider_data" in item && isRefused(item.provider_data) ? withoutProviderData(item) : [item];
  const history = prompt.history.flatMap((item) => acceptedItem(mapParts(item, acceptedPart)));
  if (!isRefused(prompt.outputSchema)) return { ...prompt, history };
  const request = `Your final message must be JSON alone, with no code fence, that fits this schema: ${JSON.stringify(prompt.outputSchema)}`;
  return { ...prompt, history, instructions: `${prompt.instructions}\n\n${request}`, outputSchema: undefined };
}

function withoutImages(prompt: Prompt): Prompt {
  const model = { ...prompt.model, input_modalities: ["text"] };
  return {
    ...prompt,
    history: prompt.history.map((item) => mapParts(item, (part) => partFor(part, model))),
    tools: prompt.tools.filter(({ name, namespace }) => namespace || name !== "view_image"),
  };
}

export function adaptPrompt(given: Prompt, quirks: Quirks): { prompt: Prompt; warning?: string } {
  const { refusedValues, refusesImages, maxTools } = quirks;
  const accepted = refusedValues ? withoutValues(given, refusedValues) : given;
  const prompt = refusesImages ? withoutImages(accepted) : accepted;
  const { tools } = prompt;
  if (!maxTools || tools.length <= maxTools) return { prompt };
  // codEx's own tools come first, so those that are left out belong to MCP servers.
  const owners = [...new Set(tools.slice(maxTools).map(({ namespace, name }) => namespace ?? name))].join(", ");
  return {
    prompt: { ...prompt, tools: tools.slice(0, maxTools) },
    warning: `The provider takes ${maxTools} tools, so the model is not told of the last ${tools.length - maxTools} (${owners}). Choose among a server's tools with enabled_tools.`,
  };
}
