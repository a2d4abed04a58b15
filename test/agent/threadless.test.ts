import { expect, test } from "bun:test";
import { threadlessAgent } from "../../src/agent/threadless.ts";
import { check } from "../../src/protocol/check.ts";
import { REQUESTS } from "../../src/protocol/requests.ts";
import { Box } from "../support/box.ts";

test("the requests behind login and features answer as their schemas say, and a key is only shown masked", async () => {
  const agent = threadlessAgent(new Box().host);
  async function request(name, params) {
    const result = await agent.request(name, { config: {}, ...params });
    expect(check(REQUESTS[name].result, result)).toEqual({ output: result });
    return result;
  }
  expect(await request("feature/write", { name: "collab", enabled: false })).toEqual({
    name: "multi_agent",
    hasEffect: true,
  });
  expect(await request("feature/list")).toMatchObject({ multi_agent: false });
  await expect(request("feature/write", { name: "nope", enabled: true })).rejects.toThrow('There is no feature "nope"');
  expect(await request("account/login/persists")).toBe(true);
  expect(await request("account/login/status")).toEqual({ type: "none", advice: null });
  await request("account/login/start", { way: { type: "apiKey", apiKey: "sk-0123456789abcdefghijklmnop" } });
  expect(await request("account/login/status")).toEqual({ type: "apiKey", maskedKey: "sk-01234***lmnop" });
});
