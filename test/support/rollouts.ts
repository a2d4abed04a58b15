import { textOf } from "./model.ts";

export const rolloutsIn = (box) =>
  [...new Bun.Glob("sessions/*/*/*/rollout-*.jsonl").scanSync({ cwd: box.codexHome, absolute: true })].sort();

/** What the person and the model have said to each other, as of the latest request. */
export const dialogueIn = (box) =>
  box.request.body.input
    .filter((item) => item.role === "user" || item.role === "assistant")
    .map((item) => textOf(item.content))
    .filter((text) => !text.startsWith("<"));
