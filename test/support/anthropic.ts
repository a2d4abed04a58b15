// Makes a box's scripted model pass for Anthropic's Messages API. It refuses what that refuses, signs thinking for the
// conversation before it, and keeps a prompt cache. A token is a character of JSON.
import { eventStream } from "./servers.ts";

export const text = (words) => ({ type: "text", text: words });
export const thinking = (words) => ({ type: "thinking", thinking: words });
export const toolUse = (id, name, input) => ({ type: "tool_use", id, name, input });
export const apiError = (status, type, message, headers) =>
  Response.json({ type: "error", error: { type, message } }, { status, headers });
export const invalid = (message) => apiError(400, "invalid_request_error", message);

/** The service looks this many blocks back from a mark for an entry of the cache. */
const LOOKBACK = 20;

const unmarked = ({ cache_control: _, ...block }) => JSON.stringify(block);
const blocksIn = ({ tools = [], system = [], messages }) => [
  ...tools,
  ...system,
  ...messages.flatMap(({ content }) => content),
];
const signatureFor = (body, turns, words) =>
  Bun.SHA1.hash(
    [...blocksIn({ ...body, messages: body.messages.slice(0, turns) }).map(unmarked), words].join(),
    "base64",
  );
const idsOf = (message, type, field) =>
  message?.content.filter((block) => block.type === type).map((block) => block[field]) ?? [];

function faultInMessage(body, { role, content }, index) {
  if (role !== (index % 2 === 0 ? "user" : "assistant")) return "roles must alternate, and the first must be user";
  if (content.length === 0) return "all messages must have non-empty content";
  if (content.at(-1).type.endsWith("thinking")) return "The final block in an assistant message cannot be `thinking`.";
  const asked = idsOf(body.messages[index - 1], "tool_use", "id");
  const answered = idsOf({ content }, "tool_result", "tool_use_id");
  if (!Bun.deepEquals(asked, answered) || content.slice(0, asked.length).some(({ type }) => type !== "tool_result")) {
    return "`tool_use` ids were found without `tool_result` blocks immediately after";
  }
  for (const block of content.flatMap((block) => [block, ...(Array.isArray(block.content) ? block.content : [])])) {
    if (block.type === "text" && !block.text.trim()) return "text content blocks must contain non-whitespace text";
    if (block.type === "tool_use" && !/^[\w-]+$/.test(block.id)) return "tool_use.id: String should match pattern";
    if (block.type === "tool_use" && block.input?.constructor !== Object) return "Input should be a valid dictionary";
    if (block.type === "thinking" && block.signature !== signatureFor(body, index, block.thinking)) {
      return "Invalid `signature` in `thinking` block";
    }
  }
}

function faultIn(body, { maxTokens = 128_000, thinks = ["enabled", "adaptive"] }) {
  const { max_tokens, thinking, messages, tools = [] } = body;
  if (!(max_tokens <= maxTokens)) {
    return `max_tokens: ${max_tokens} > ${maxTokens}, which is the maximum allowed number of output tokens for claude-20241022`;
  }
  if (thinking && !thinks.includes(thinking.type))
    return `"thinking.type.${thinking.type}" is not supported for this model.`;
  if (thinking?.type === "enabled" && !(thinking.budget_tokens >= 1024 && thinking.budget_tokens < max_tokens)) {
    return "budget_tokens is out of range";
  }
  const turn = messages.findLastIndex(({ role, content }) => role === "user" && content[0]?.type !== "tool_result");
  if (thinking?.type === "enabled" && messages[turn + 1]?.content[0].type.endsWith("thinking") === false) {
    return "Expected `thinking` or `redacted_thinking`, but found `tool_use`.";
  }
  if (messages.at(-1).role !== "user") return "The conversation must end with a user message.";
  if (blocksIn(body).filter((block) => block.cache_control).length > 4) return "A maximum of 4 marks may be provided.";
  if (tools.some(({ input_schema: schema }) => schema.anyOf || schema.oneOf || schema.allOf)) {
    return "input_schema does not support oneOf, allOf, or anyOf at the top level";
  }
  return messages.map((message, index) => faultInMessage(body, message, index)).find(Boolean);
}

function usageOf(body, cache) {
  const blocks = blocksIn(body);
  const prefix = (end) => blocks.slice(0, end).map(unmarked).join("");
  const marks = blocks.flatMap((block, index) => (block.cache_control ? index + 1 : []));
  const reachable = marks.flatMap((mark) =>
    Array.from({ length: Math.min(LOOKBACK, mark) }, (_, back) => prefix(mark - back)),
  );
  const read = Math.max(0, ...reachable.filter((entry) => cache.has(entry)).map((entry) => entry.length));
  for (const mark of marks) cache.add(prefix(mark));
  const marked = prefix(marks.at(-1) ?? 0).length;
  const input_tokens = prefix(blocks.length).length - marked;
  return { input_tokens, cache_read_input_tokens: read, cache_creation_input_tokens: marked - read, output_tokens: 1 };
}

function* blockEvents(block, index, body) {
  const pieces = (whole, type, field) => (whole.match(/.{1,7}/gsu) ?? []).map((piece) => ({ type, [field]: piece }));
  const signature = block.type === "thinking" && signatureFor(body, body.messages.length, block.thinking);
  const [start, deltas] = {
    text: () => [text(""), pieces(block.text, "text_delta", "text")],
    thinking: () => [
      { ...thinking(""), signature: "" },
      [...pieces(block.thinking, "thinking_delta", "thinking"), { type: "signature_delta", signature }],
    ],
    redacted_thinking: () => [block, []],
    tool_use: () => [{ ...block, input: {} }, pieces(JSON.stringify(block.input), "input_json_delta", "partial_json")],
  }[block.type]();
  yield { type: "content_block_start", index, content_block: start };
  yield { type: "ping" };
  for (const delta of deltas) yield { type: "content_block_delta", index, delta };
  yield { type: "content_block_stop", index };
}

/**
 * A reply is a list of blocks, a Response, or { blocks, stop, end }, where `end` replaces the closing events. Each
 * request is given the `refusal` or the `usage` that it met.
 */
export function asAnthropic({ model }, limits = {}) {
  const cache = new Set();
  const answerOthers = model.answer.bind(model);
  model.answer = async (request) => {
    if (!request.url.endsWith("/messages")) return answerOthers(request);
    const raw = await request.text();
    const body = JSON.parse(raw);
    const seen = { headers: request.headers.toJSON(), raw, body };
    model.requests.push(seen);
    if (!(seen.headers["x-api-key"] ?? seen.headers.authorization))
      return apiError(401, "authentication_error", "x-api-key header is required");
    seen.refusal = seen.headers["anthropic-version"] ? faultIn(body, limits) : "anthropic-version: header is required";
    if (seen.refusal) return invalid(seen.refusal);
    const reply = model.replies.shift() ?? [text("done")];
    if (reply instanceof Response) return reply;
    const { blocks, stop, end } = Array.isArray(reply) ? { blocks: reply } : reply;
    seen.usage = usageOf(body, cache);
    const stop_reason = stop ?? (blocks.some(({ type }) => type === "tool_use") ? "tool_use" : "end_turn");
    const message = {
      id: "msg_1",
      type: "message",
      role: "assistant",
      model: body.model,
      content: [],
      usage: seen.usage,
    };
    const usage = { input_tokens: null, output_tokens: 9 };
    const events = [
      { type: "message_start", message },
      ...blocks.flatMap((block, index) => [...blockEvents(block, index, body)]),
      ...(end ?? [{ type: "message_delta", delta: { stop_reason }, usage }, { type: "message_stop" }]),
    ];
    return eventStream(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  };
}
