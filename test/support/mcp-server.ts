// An MCP server on stdio that misbehaves to order. With an argument, it starts only once there is a file of that name.
import { existsSync, writeFileSync } from "node:fs";

const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const answers = new Map();

const TOOLS = {
  pid: () => text(process.pid),
  crash() {
    console.error("out of cheese");
    process.exit(3);
  },
  flood: () => text(`start${"x".repeat(3_000_000)}end`),
  deluge: ({ mb }) => text("x".repeat(mb * 2 ** 20)),
  echo: (result) => result,
  variables: () => text(JSON.stringify(process.env)),
  nested: () => ({ structuredContent: JSON.parse(`${'{"a":'.repeat(200)}1${"}".repeat(200)}`) }),
  "broken-image": () => ({ content: [{ type: "image", mimeType: "image/png", data: "AAAA" }] }),
  digits: (_, line) => text(line.match(/"arguments":(\{.*?\})/)[1]),
  id: () => ({ content: [], structuredContent: { id: JSON.rawJSON("9007199254740995") } }),
  hang: () => new Promise(() => {}),
  stray: () => text(Bun.spawn(["setsid", "sleep", "300"]).pid),
  grow() {
    TOOLS.fresh = () => text("I am new");
    send({ method: "notifications/tools/list_changed" });
    return text("grown");
  },
  async ask(params) {
    const { promise, resolve } = Promise.withResolvers();
    answers.set("question", resolve);
    send({ id: "question", method: "elicitation/create", params });
    return text(JSON.stringify(await promise));
  },
  write({ path }) {
    writeFileSync(path, "written");
    return text("saved");
  },
};

const describe = (name) => ({
  name,
  description: `Does ${name}`,
  inputSchema: { properties: { odd: null, list: { type: "array", required: true } } },
  annotations: { readOnlyHint: name !== "write" },
});

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "odd", version: "1" },
  }),
  "tools/list": ({ cursor }) =>
    cursor ? { tools: Object.keys(TOOLS).map(describe) } : { tools: [{ nameless: true }], nextCursor: "rest" },
  "tools/call": ({ name, arguments: given }, line) => TOOLS[name](given, line),
};

while (process.argv[2] && !existsSync(process.argv[2])) await Bun.sleep(10);
console.log("Welcome! This line is no message.");
console.error("noise ".repeat(100_000));
for await (const line of console) {
  const { id, method, params, result } = JSON.parse(line || "{}");
  if (!method) answers.get(id)?.(result);
  else if (id !== undefined) void Promise.resolve(METHODS[method](params, line)).then((result) => send({ id, result }));
}
