import { utimesSync } from "node:fs";
import { textOf } from "./model.ts";

export const rolloutsIn = (box) =>
  [...new Bun.Glob("sessions/*/*/*/rollout-*.jsonl").scanSync({ cwd: box.codexHome, absolute: true })].sort();

/** What the person and the model have said to each other, as of the latest request. */
export const dialogueIn = (box) =>
  box.request.body.input
    .filter((item) => item.role === "user" || item.role === "assistant")
    .map((item) => textOf(item.content))
    .filter((text) => !text.startsWith("<"));

/** Writes a thread of one turn, `number` minutes into 2026, and returns its path. */
export function storeThread(box, number, prompt, meta = {}) {
  const id = `01900000-0000-7000-8000-${String(number).padStart(12, "0")}`;
  const time = new Date(Date.UTC(2026, 0, 1, 0, number));
  const records = [
    { type: "session_meta", payload: { id, timestamp: time, cwd: box.workspace, ...meta } },
    { type: "event_msg", payload: { type: "user_message", message: prompt } },
    { type: "event_msg", payload: { type: "agent_message", message: `Done: ${prompt}` } },
  ];
  const name = `rollout-${time.toISOString().slice(0, 19).replaceAll(":", "-")}-${id}.jsonl`;
  const lines = records.map((record) => `${JSON.stringify(record)}\n`);
  const path = box.write(`${box.codexHome}/sessions/${name.slice(8, 18).replaceAll("-", "/")}/${name}`, lines.join(""));
  utimesSync(path, time, time);
  return path;
}
