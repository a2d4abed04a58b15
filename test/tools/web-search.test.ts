import { expect, test } from "bun:test";
import { Box, jsonLines } from "../support/box.ts";
import { ChatGptBox } from "../support/chatgpt.ts";
import { httpError, js, say, textOf } from "../support/model.ts";

const SEARCH = "/backend-api/codex/alpha/search";
const search = js('text(await tools.web__run({ search_query: [{ q: "bun zstd" }] }))');
const config = 'web_search = "live"\ntools.web_search.allowed_domains = ["bun.sh"]';

test("a lite model searches through a tool, which tells the service of the latest messages only", async () => {
  const box = new ChatGptBox({ model: "gpt-6-sol", config }).signIn();
  box.model.routes[SEARCH] = { output: "FOUND" };
  await box.turn([], { prompt: "ONE" });
  await box.nextTurn([[say("REPLY")]], { prompt: "TWO" });
  const { stdout } = await box.nextTurn([[search]], { prompt: "THREE", args: ["--json"] });
  expect(box.outputs.at(-1)).toEndWith("FOUND");
  expect(jsonLines(stdout).map(({ item }) => item)).toContainEqual(
    expect.objectContaining({ type: "web_search", query: "bun zstd" }),
  );
  const [{ body }] = box.model.requestsTo(SEARCH);
  expect(body.input.map(({ content }) => textOf(content))).toEqual(["TWO", "REPLY", "THREE"]);
  expect(body.settings).toEqual({
    filters: { allowed_domains: ["bun.sh"] },
    allowed_callers: ["direct"],
    external_web_access: true,
  });
});

test("a failed search is the model's to deal with", async () => {
  const box = new ChatGptBox({ model: "gpt-6-sol" }).signIn();
  box.model.routes[SEARCH] = () => httpError(500, { message: "INDEX-DOWN" });
  await box.turn([[search]]);
  expect(box.outputs[0]).toContain("INDEX-DOWN");
});

test("the tool is not offered when search is disabled, or by another provider", async () => {
  const disabled = new ChatGptBox({ model: "gpt-6-sol", config: 'web_search = "disabled"' }).signIn();
  for (const box of [disabled, new Box({ model: "gpt-6-sol" })]) {
    await box.turn();
    expect(box.request.raw).not.toContain("web__run");
  }
});

test("a classic request leaves the search, within its domains, to the provider", async () => {
  const box = new Box({ config });
  await box.turn();
  const hosted = { type: "web_search", external_web_access: true, filters: { allowed_domains: ["bun.sh"] } };
  expect(box.request.body.tools.at(-1)).toMatchObject(hosted);
});
