import { expect, test } from "bun:test";
import { odd, use } from "../support/mcp.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const open = (keys) =>
  Screen.open(trustedBox({ config: `[tui]\nshow_tooltips = false\nanimations = false\n${odd(keys)}` }), { rows: 30 });

async function asked(screen, call) {
  screen.box.model.replies = [[call]];
  await screen.send("go");
  await screen.see("enter select");
}

test("a tool's arguments are shown for approval, and /mcp lists the servers", async () => {
  const screen = await open("[mcp_servers.gone]\ncommand = 'no-such-program'");
  await asked(screen, use("odd", "write", { path: "note" }));
  expect(screen.text).toMatch(/Call this MCP tool\?[\s\S]*odd.write\s+path: "note"[\s\S]*always allow this tool/);
  await screen.press("y");
  await screen.see("• done");
  expect(screen.text).toMatch(/Called odd.write \{"path":"note"\}\s+└ saved/);
  await screen.send("/mcp");
  await screen.see(/gone failed\s+There is no program no-such-program.\s+odd ready · 15 tools\s+ask, broken-image/);
});

test("a server's form is checked and reviewed before it is sent", async () => {
  const screen = await open();
  const properties = {
    age: { type: "integer", title: "Your age", minimum: 18 },
    size: { type: "string", enum: ["s", "m"], enumNames: ["Small", "Medium"] },
    news: { type: "boolean", default: false },
  };
  const requestedSchema = { type: "object", properties, required: ["age", "size"] };
  await asked(screen, use("odd", "ask", { message: "Who are you?", requestedSchema }));
  expect(screen.text).toMatch(/The MCP server odd asks\s+Who are you\?/);
  await screen.press("enter");
  await screen.see("Your age");
  await screen.send("7");
  await screen.see("at least 18");
  await screen.send("40");
  await screen.see("Medium");
  await screen.press("down", "enter");
  await screen.see(/Send[\s\S]*40[\s\S]*false/);
  await screen.press("enter");
  await screen.see("• done");
  expect(screen.box.outputs[0]).toContain('{"action":"accept","content":{"news":false,"age":40,"size":"m"}}');
});
