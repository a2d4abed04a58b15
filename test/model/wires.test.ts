import { expect, test } from "bun:test";
import { loadConfig } from "../../src/config/load.ts";
import { wireAbilities } from "../../src/model/wires/index.ts";
import { Box } from "../support/box.ts";

const own = (wire_api) => ({ base_url: "http://127.0.0.1:1/v1", wire_api });

test.each([
  ["openai", {}, true],
  ["ollama", {}, true],
  ["llamacpp", {}, false],
  ["llamacpp", { llamacpp: own("responses") }, true],
  ["own", { own: own(undefined) }, true],
  ["own", { own: own("chat") }, false],
])("the provider %s, among %j, has the abilities of its wire", (model_provider, model_providers, has) => {
  const { settings } = loadConfig(new Box().host, {});
  const ofResponses = {
    carriesAgentMail: true,
    searchesTools: true,
    sealsSummaries: true,
    hasOpenAiTools: true,
    hasWebSocket: true,
  };
  expect(wireAbilities({ ...settings, model_provider, model_providers })).toEqual(has ? ofResponses : {});
});
