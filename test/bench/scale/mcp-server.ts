// An MCP server on stdio with as many tools as its argument says, each described in about 1 KB.
const parameter = (n) => [`field_${n}`, { type: "string", description: `What goes into field ${n} of the record.` }];

const tools = Array.from({ length: Number(process.argv[2]) }, (_, n) => ({
  name: `lookup_${n}`,
  description: `Looks up a record of kind ${n}, and returns it as text. `.repeat(6),
  inputSchema: { type: "object", properties: Object.fromEntries(Array.from({ length: 8 }, (_, n) => parameter(n))) },
  annotations: { readOnlyHint: true },
}));

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "many", version: "1" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": ({ name }) => ({ content: [{ type: "text", text: `found by ${name}` }] }),
};

for await (const line of console) {
  const { id, method, params } = JSON.parse(line || "{}");
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: METHODS[method](params) }));
}
