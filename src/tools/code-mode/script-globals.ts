// The globals through which a script prints and stores. Each checks its limit before anything leaves the child.
import { LIMITS, MB } from "./limits.ts";
import type { FromChild, Printed } from "./messages.ts";
import type { Realm } from "./realm.ts";

/** Throws once the script has ended, so that nothing it does after `exit()` has any effect. */
export type Send = (message: FromChild) => void;

/** What a part or a stored value costs beyond its text, so that a flood of empty ones meets the limit too. */
const OVERHEAD_BYTES = 100;

/** `value` is a data URL, an object with one as `image_url`, or an MCP image block. */
function imageOf(value: unknown, detail: unknown): Extract<Printed, { type: "image" }> {
  const fields: Record<string, unknown> = typeof value === "string" ? { image_url: value } : Object(value);
  const base64 = fields.type === "image" ? fields.data : String(fields.image_url).split(/^data:[^,]*;base64,/i)[1];
  if (typeof base64 !== "string") {
    throw new Error("image() takes a base64 data URL or { image_url } holding one. It does not fetch URLs or files.");
  }
  return { type: "image", base64, detail: (detail ?? fields.detail) === "original" ? "original" : undefined };
}

export function defineOutput(realm: Realm, send: Send): void {
  let bytes = 0;
  let images = 0;
  function print(message: FromChild, content: string): void {
    bytes += Buffer.byteLength(content) + OVERHEAD_BYTES;
    if (bytes > LIMITS.outputMb * MB) throw new Error(`A cell may print at most ${LIMITS.outputMb} MB.`);
    send(message);
  }
  for (const type of ["text", "notify"] as const) {
    realm.define(type, (value) => {
      const text = realm.show(value);
      print({ type, text }, text);
    });
  }
  function show(value: unknown, detail?: unknown): void {
    const image = imageOf(value, detail);
    if (++images > LIMITS.images) throw new Error(`A cell may show at most ${LIMITS.images} images.`);
    print(image, image.base64);
  }
  realm.define("image", (value, detail) => show(realm.copyOut(value), realm.copyOut(detail)));
  realm.define("generatedImage", (value) => {
    const result: Record<string, unknown> = Object(realm.copyOut(value));
    show(result);
    const text = result.output_hint;
    if (typeof text === "string") print({ type: "text", text }, text);
  });
  realm.define("yield_control", () => send({ type: "yield" }));
}

/** `stored` is the child's copy of the thread's values. The parent hears of each change, so a kill loses none. */
export function defineStore(realm: Realm, send: Send, stored: Map<string, string>): void {
  const sizeOf = (key: string, json?: string) => (json ? Buffer.byteLength(key + json) + OVERHEAD_BYTES : 0);
  let bytes: number | undefined;
  realm.define("store", (name, value) => {
    const key = realm.show(name);
    const json = realm.toJson(value);
    if (json === undefined) throw new Error(`Cannot store "${key}": the value must be one that JSON can hold.`);
    bytes ??= stored.entries().reduce((sum, entry) => sum + sizeOf(...entry), 0);
    const growth = sizeOf(key, json) - sizeOf(key, stored.get(key));
    if (growth > 0 && bytes + growth > LIMITS.storeMb * MB) {
      throw new Error(`Cannot store "${key}": stored values share ${LIMITS.storeMb} MB. Overwrite some with null.`);
    }
    send({ type: "store", key, json });
    stored.set(key, json);
    bytes += growth;
  });
  realm.define("load", (name) => {
    const json = stored.get(realm.show(name));
    return json === undefined ? undefined : realm.fromJson(json);
  });
}
