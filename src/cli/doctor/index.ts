// `codex doctor`. One failure hides no other, and nobody is contacted but the provider.

import type { Config } from "../../config/config.ts";
import { loadInstructions } from "../../config/instructions.ts";
import { loadConfig } from "../../config/load.ts";
import { checkView } from "../../config/view.ts";
import { messageOf } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { VERSION } from "../../host/identity.ts";
import { loadCatalog } from "../../model/catalog/catalog.ts";
import type { ConfigRequest } from "../../protocol/settings.ts";
import { loadRules } from "../../sandbox/rules/files.ts";
import { defineCommand } from "../command.ts";
import { print, printJson } from "../output.ts";
import { configFlags, configRequest } from "../shared-flags.ts";
import { CHECKS, checkInstall, type Finding, ok } from "./checks.ts";

const attempt = (check: () => Finding | Promise<Finding>): Promise<Finding> =>
  Promise.try(check).catch((error: unknown) => ({ status: "fail", summary: messageOf(error) }));

async function checkConfig(host: Host, config: Config): Promise<Finding> {
  checkView(config.layers);
  loadCatalog(config.settings);
  await loadRules(config);
  const warnings = [...config.warnings, ...loadInstructions(host, config).warnings];
  if (warnings.length > 0) return { status: "warning", summary: warnings.join("\n") };
  const files = config.layers.filter(({ text }) => text !== undefined).map(({ source }) => source);
  return ok(files.join(", ") || "the defaults");
}

async function* runChecks(
  host: Host,
  request: ConfigRequest,
  isNetworkOnly = false,
): AsyncGenerator<[string, Finding]> {
  let loaded: Config | undefined;
  if (!isNetworkOnly) yield ["install", await attempt(() => checkInstall(host))];
  const finding = await attempt(() => {
    loaded = loadConfig(host, request);
    return checkConfig(host, loaded);
  });
  yield ["config", finding];
  const config = loaded;
  for (const [name, check] of Object.entries(CHECKS)) {
    if (isNetworkOnly && name !== "sign-in") continue;
    yield [
      name,
      config ? await attempt(() => check(host, config)) : { status: "skipped", summary: "needs the config" },
    ];
  }
}

function rowOf(name: string, { status, summary }: Finding): string {
  const head = status.padEnd(9) + name.padEnd(11);
  return `${head}${summary.replaceAll("\n", `\n${" ".repeat(head.length)}`)}`;
}

export const doctor = defineCommand({
  flags: {
    json: { type: "boolean", description: "Print JSON" },
    "network-only": { type: "boolean", description: "Check only the config, the sign-in and the provider" },
    ...configFlags,
  },
  async run({ host, flags }) {
    const checks: Record<string, Finding> = {};
    for await (const [name, finding] of runChecks(host, configRequest(flags), flags["network-only"])) {
      checks[name] = finding;
      if (!flags.json) print(rowOf(name, finding));
    }
    if (flags.json) printJson({ version: VERSION, checks });
    return Object.values(checks).some(({ status }) => status === "fail") ? 1 : 0;
  },
});
