// Reduces a request to facts, such as `body.reasoning.effort = "low"`, that two programs can be compared by. Prose is
// reduced to its type and ids to their form. Tools and blocks of context are found by name, and not by position.

const PROSE = ["text", "description", "instructions", "output", "definition", "input"];
const TRANSPORT = ["host", "content-length", "connection", "accept-encoding"];
/** The service pins the schemas in these namespaces, so the order of their tools, properties and keywords counts. */
const RESERVED = ["collaboration", "web"];

function* reservedFacts({ name, tools }) {
  yield `reserved.${name} = ${tools.map((tool) => tool.name)}`;
  for (const tool of tools) {
    yield `reserved.${name}.${tool.name} = ${JSON.stringify(tool, (key, value) => (key === "description" ? "prose" : value))}`;
  }
}

function* factsOf(value, path, key) {
  if (key === "x-codex-turn-metadata") value = JSON.parse(value);
  if (Array.isArray(value) && key === "tools") {
    for (const tool of value) if (RESERVED.includes(tool.name)) yield* reservedFacts(tool);
    for (const tool of value) yield* factsOf(tool, `${path}.${tool.name ?? tool.type}`);
  } else if (Array.isArray(value) && key === "required") {
    if (value.length > 0) yield `${path} = ${value.toSorted()}`;
  } else if (typeof value === "object" && value !== null) {
    for (const [name, inner] of Object.entries(value)) yield* factsOf(inner, `${path}.${name}`, name);
  } else if (typeof value === "string" && PROSE.includes(key)) {
    yield `${path} = prose`;
  } else {
    const steady = JSON.stringify(value)
      .replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, "<uuid>")
      .replace(/\b(item|call)_\d+/, "$1_<n>");
    yield `${path} = ${steady}`;
  }
}

const tagOf = (part) => part.text?.match(/^<([\w ]+)>/)?.[1];

function* factsOfInput(input) {
  let position = 0;
  for (const item of input) {
    const isContext = item.role !== "assistant" && item.content?.every((part) => tagOf(part));
    if (!isContext) yield* factsOf(item, `input.${position++}(${item.type})`);
    else for (const part of item.content) yield* factsOf({ ...item, content: part }, `context.${tagOf(part)}`);
  }
}

export function requestFacts({ url, headers, body }) {
  const { input = [], ...rest } = body ?? {};
  const own = Object.fromEntries(Object.entries(headers).filter(([name]) => !TRANSPORT.includes(name)));
  return new Set([
    `address = ${new URL(url).protocol} ${new URL(url).search}`,
    ...factsOf(own, "headers"),
    ...factsOf(rest, "body"),
    ...factsOfInput(input),
  ]);
}
