// Both wires' streams, however a server words them and the network splits them.
import { expect, test } from "bun:test";
import fc from "fast-check";
import { ModelFailure } from "../../src/model/failures.ts";
import { eventData } from "../../src/model/wires/event-stream.ts";
import { WIRES } from "../../src/model/wires/index.ts";
import { say } from "../support/model.ts";
import { holds } from "../support/property.ts";

const piece = fc.oneof(fc.string({ unit: "binary", maxLength: 6 }), fc.constantFrom("\n\n", "data: ", "[DONE]", "😀"));
const pieces = fc.array(piece, { maxLength: 5 });
const reply = fc.record({ words: pieces.map((rest) => ["Hi", ...rest]), calls: fc.array(pieces, { maxLength: 3 }) });
const framing = fc.record({
  newline: fc.constantFrom("\n", "\r\n", "\r"),
  start: fc.constantFrom("", "\ufeff"),
  before: fc.constantFrom("", ": keep-alive\n\n", "event: any\n"),
  space: fc.constantFrom("", " "),
  endsOpen: fc.boolean(),
});
const sizes = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 });

const itemsOf = ({ words, calls }) => [
  say(words.join("")),
  ...calls.map((parts, n) => ({ type: "function_call", call_id: `c${n}`, name: "f", arguments: parts.join("") })),
];

const SPELLINGS = {
  responses: (reply) => [
    ...reply.words.map((delta) => ({ type: "response.output_text.delta", delta })),
    ...itemsOf(reply).map((item) => ({ type: "response.output_item.done", item })),
    { type: "response.completed", response: { usage: { input_tokens: 1 } } },
  ],
  chat: ({ words, calls }) =>
    [
      ...words.map((content) => ({ delta: { content } })),
      ...calls.flatMap((parts, index) =>
        [{ id: `c${index}`, function: { name: "f" } }, ...parts.map((part) => ({ function: { arguments: part } }))].map(
          (call) => ({ delta: { tool_calls: [{ index, ...call }] } }),
        ),
      ),
      { delta: {}, finish_reason: "stop" },
    ].map((choice) => ({ choices: [choice] })),
};

function bytesOf(events, { newline, start, before, space, endsOpen }) {
  const text = events.map((event) => `${before}data:${space}${JSON.stringify(event)}`).join("\n\n");
  return Buffer.from((start + text + (endsOpen ? "" : "\n\n")).replaceAll("\n", newline));
}

/** What was read, and the failure if there was one. Any other error is a fault. */
async function read(wire, bytes, sizes) {
  async function* body() {
    for (let at = 0, n = 0; at < bytes.length; at += sizes[n++ % sizes.length]) {
      yield bytes.subarray(at, at + sizes[n % sizes.length]);
    }
  }
  const events = [];
  try {
    const data = eventData(body(), () => {});
    for await (const event of (await WIRES[wire].load()).read(data, {})) events.push(event);
  } catch (error) {
    if (!(error instanceof ModelFailure)) throw error;
    events.push({ type: "failed", message: error.message });
  }
  const all = (type) => events.filter((event) => event.type === type);
  const items = all("itemDone").map(({ item }) => item);
  return { events, items, words: all("delta").map(({ delta }) => delta), isWhole: all("completed").length > 0 };
}

for (const [wire, spell] of Object.entries(SPELLINGS)) {
  test(`a ${wire} stream gives the same items however it is split`, () => {
    const property = fc.asyncProperty(reply, framing, sizes, async (reply, framing, sizes) => {
      const { items, words, isWhole } = await read(wire, bytesOf(spell(reply), framing), sizes);
      expect([items, words.join(""), isWhole]).toEqual([itemsOf(reply), reply.words.join(""), true]);
    });
    return holds(property, 150);
  });

  test(`a ${wire} stream that is cut gives only whole items, and never passes for complete`, () => {
    const property = fc.asyncProperty(reply, framing, sizes, fc.nat(), async (reply, framing, sizes, cut) => {
      const bytes = bytesOf(spell(reply), { ...framing, endsOpen: true });
      const { items, isWhole } = await read(wire, bytes.subarray(0, cut % bytes.length), sizes);
      expect([items, isWhole]).toEqual([itemsOf(reply).slice(0, items.length), false]);
    });
    return holds(property, 150);
  });

  test(`a ${wire} stream with values of the wrong shape is read or refused, alike however it is split`, () => {
    const odd = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom("error", "response.failed", { error: {} }));
    const property = fc.asyncProperty(
      reply,
      framing,
      sizes,
      fc.nat(40),
      odd,
      async (reply, framing, sizes, at, odd) => {
        const events = spell(reply).map((event) =>
          JSON.parse(JSON.stringify(event), (_, value) => (at-- ? value : odd)),
        );
        const bytes = bytesOf(events, framing);
        expect((await read(wire, bytes, sizes)).events).toEqual((await read(wire, bytes, [bytes.length])).events);
      },
    );
    return holds(property, 150);
  });
}
