// `codex debug`: what the model would be sent, and what is known of it. No turn runs, and no thread is stored.
import { contextUpdates } from "../agent/context.ts";
import { readSubmission } from "../agent/input.ts";
import { prepare } from "../agent/setup.ts";
import { loadConfig } from "../config/load.ts";
import { STDOUT, write } from "../exec/stdio.ts";
import { BUNDLED_MODELS } from "../model/bundled-models.ts";
import { readableModels } from "../model/catalog.ts";
import { Connection } from "../model/connection.ts";
import { modelsOnOffer } from "../model/offers.ts";
import type { UserInput } from "../protocol/items.ts";
import { defineCommand } from "./command.ts";
import { configFlags, configRequest, threadFlags, withModelFlags } from "./shared-flags.ts";

const originator = "codex_cli_rs";

function print(value: unknown): number {
  write(STDOUT, `${JSON.stringify(value, null, 2)}\n`);
  return 0;
}

const models = defineCommand({
  flags: { bundled: { type: "boolean", description: "Show only the catalogue that is built in" }, ...configFlags },
  async run({ host, flags }) {
    if (flags.bundled) return print({ models: readableModels(BUNDLED_MODELS) });
    const { settings } = loadConfig(host, configRequest(flags));
    return print({ models: (await modelsOnOffer(new Connection({ host, settings, originator }))).catalog });
  },
});

const promptInput = defineCommand({
  flags: threadFlags,
  operands: [{ name: "prompt", description: "A first message" }],
  async run({ host, flags, operands: [text] }) {
    const setup = await prepare(host, { originator }, await withModelFlags(host, flags, configRequest(flags)));
    const input = (flags.image ?? []).map((path): UserInput => ({ type: "localImage", path }));
    if (text) input.push({ type: "text", text });
    const prompt = input.length > 0 ? [(await readSubmission(input, host.cwd)).message] : [];
    return print([...contextUpdates([], { setup, shell: setup.shell.name }), ...prompt]);
  },
});

export const debug = defineCommand({
  flags: configFlags,
  subcommands: {
    models: { description: "Print the catalogue of models as JSON", load: async () => models },
    "prompt-input": { description: "Print the messages that open a new thread as JSON", load: async () => promptInput },
  },
});
