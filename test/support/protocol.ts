// Checks what a server has sent against the schema that codEx generates, and against Codex's.
import { expect } from "bun:test";
import { join } from "node:path";
import Ajv from "ajv";
import { Box, PACKAGE } from "./box.ts";
import { installCodex } from "./peers.ts";

const BUNDLE = "codex_app_server_protocol.schemas.json";

/** Codex contacts its vendor when it starts, so it runs without a network. */
export const OFFLINE_CODEX = [
  join(PACKAGE, "codex-resources/bwrap"),
  ...["--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "--die-with-parent"],
  await installCodex(),
];

/** The responses that Codex does not name after their params. */
const RESPONSES = {
  "externalAgentConfig/import/readHistories": "ExternalAgentConfigImportHistoriesReadResponse",
  "modelProvider/default/set": "ConfigWriteResponse",
  "account/logout": "LogoutAccountResponse",
  "account/rateLimits/read": "GetAccountRateLimitsResponse",
  "config/batchWrite": "ConfigWriteResponse",
  "config/value/write": "ConfigWriteResponse",
  "config/mcpServer/reload": "McpServerRefreshResponse",
  "configRequirements/read": "ConfigRequirementsReadResponse",
};
const NOT_IN_CODEX_SCHEMA = /^(rewind\/|getAuthStatus|getConversationSummary|gitDiffToRemote)/;

async function load(command, isCodex) {
  const box = new Box();
  const args = ["app-server", "generate-json-schema", "--experimental", "--out", box.root];
  expect(await Bun.spawn([...command, ...args], { env: box.env, stderr: "ignore" }).exited).toBe(0);
  const bundle = await Bun.file(join(box.root, BUNDLE)).json();
  const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, inlineRefs: false });
  ajv.addSchema(bundle, "s");
  const kinds = bundle.definitions ?? bundle.$defs;
  const paramsOf = (kind, method) => {
    const variants = (kinds[kind].oneOf ?? kinds[kind].anyOf).map(({ properties }) => properties);
    const variant = variants.find((it) => (it.method.const ?? it.method.enum[0]) === method);
    expect(variant, `${kind} ${method}`).toBeDefined();
    return variant.params.$ref;
  };
  const responseOf = (method) =>
    isCodex && RESPONSES[method]
      ? `#/definitions/v2/${RESPONSES[method]}`
      : paramsOf("ClientRequest", method).replace(/Params$/, "Response");
  return (message, asked) => {
    if (message.error || (isCodex && NOT_IN_CODEX_SCHEMA.test(asked))) return;
    const ref = asked
      ? responseOf(asked)
      : paramsOf("id" in message ? "ServerRequest" : "ServerNotification", message.method);
    const validate = ajv.getSchema(`s${ref}`);
    validate(asked ? message.result : message.params);
    expect(validate.errors, `${ref}: ${JSON.stringify(message)}`).toBeNull();
  };
}

let checks = null;

export async function expectValid({ seen, asked }) {
  checks ??= [await load([join(PACKAGE, "bin/codex")], false), await load(OFFLINE_CODEX, true)];
  for (const check of checks) for (const message of seen) check(message, asked.get(message.id));
}
