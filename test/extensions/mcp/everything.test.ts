// Against MCP's own reference server.
import { expect, test } from "bun:test";
import { Box, until } from "../../support/box.ts";
import { afterTest } from "../../support/cleanup.ts";
import { IN_FILE, packaged, search, stdioServer, use } from "../../support/mcp.ts";
import { call, js } from "../../support/model.ts";

const SERVER = packaged("server-everything");

async function overHttp() {
  const spare = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
  const { port } = spare;
  await spare.stop(true);
  const env = { PORT: String(port) };
  const child = Bun.spawn([process.execPath, SERVER, "streamableHttp"], { env, stdout: "ignore", stderr: "ignore" });
  afterTest(() => child.kill());
  const url = `http://127.0.0.1:${port}/mcp`;
  await until(() => fetch(url).catch(() => false));
  return `${IN_FILE}[mcp_servers.all]\nurl = "${url}"\nrequired = true`;
}

const overStdio = () => stdioServer("all", [SERVER, "stdio"], "required = true");

test.each([overStdio, overHttp])("tools are found and called, and resources read: %p", async (serve) => {
  const box = new Box({ config: await serve() });
  const read = (body) => {
    const [{ server, uri }] = JSON.parse(body.input.at(-1).output).resources;
    return [call("read_mcp_resource", { server, uri })];
  };
  await box.turn([
    [search("sum of two numbers")],
    [use("all", "get_sum", { a: 2, b: 3 }), use("all", "get_tiny_image"), use("all", "get_sum", { a: "x" })],
    [use("all", "get_structured_content", { location: "Chicago" }), call("list_mcp_resource_templates")],
    [call("list_mcp_resources")],
    read,
  ]);
  const { input } = box.request.body;
  const [found] = input.find(({ type }) => type === "tool_search_output").tools;
  expect([found.name, found.tools[0].name, found.tools[0].defer_loading]).toEqual(["mcp__all", "get_sum", true]);
  const [sum, , refused, weather, templates, , resource] = box.outputs;
  expect(sum).toMatch(/^Wall time: .*\nOutput:\n.*is 5/);
  expect(JSON.stringify(input)).toContain('"image_url":"data:image/png;base64,');
  expect(refused).toContain("validation error");
  expect(JSON.parse(weather.split("\n").at(-1))).toHaveProperty("temperature");
  expect(JSON.parse(templates).resourceTemplates[0]).toHaveProperty("uriTemplate");
  expect(JSON.parse(resource).contents[0].text).toContain("Everything");
});

test("a script finds tools and gets their results whole, and the prompt lists none of them", async () => {
  const box = new Box({ model: null, config: overStdio() });
  const script = `text(await tools.tool_search({ query: "echo", limit: 1 }));
    text((await tools.mcp__all__echo({ message: "hi" })).content[0].text);`;
  await box.turn([[js(script)]]);
  expect(box.outputs[0]).toMatch(/mcp__all__echo\(args: \{[\s\S]*message: string;[\s\S]*Echo: hi/);
  expect(box.model.requests[0].raw).not.toContain("mcp__all__echo");
});

test("an unknown model gets flat functions, and the server gets no credentials", async () => {
  const box = new Box({ model: "my-own", config: overStdio() });
  await box.turn([[call("mcp__all__get_env")]]);
  const names = box.request.body.tools.map(({ name }) => name);
  expect(names).toContain("mcp__all__get_sum");
  expect(names).not.toContain("tool_search");
  expect(box.outputs[0]).toContain(box.home);
  expect(box.outputs[0]).not.toContain(box.env.TEST_KEY);
});
