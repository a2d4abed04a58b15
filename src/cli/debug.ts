// `codex debug`: what the model would be sent, and what is known of it. No turn runs, and no thread is stored.

import { readSubmission } from "../agent/thread/input.ts";
import { learnSecrets, loadSettings } from "../agent/thread/settings.ts";
import { contextUpdates } from "../agent/turn/context.ts";
import { loadConfig } from "../config/load.ts";
import { ORIGINATOR } from "../host/identity.ts";
import { Secrets } from "../host/secrets.ts";
import { BUNDLED_MODELS } from "../model/catalog/bundled-models.ts";
import { readableModels } from "../model/catalog/catalog.ts";
import { modelsOnOffer } from "../model/catalog/offers.ts";
import { Connection } from "../model/connection.ts";
import { defineCommand } from "./command.ts";
import { printJson } from "./output.ts";
import { configFlags, configRequest, inputOf, threadFlags, withModelFlags } from "./shared-flags.ts";

const models = defineCommand({
  flags: { bundled: { type: "boolean", description: "Show only the catalogue that is built in" }, ...configFlags },
  async run({ host, flags }) {
    const connect = () =>
      new Connection({ host, settings: loadConfig(host, configRequest(flags)).settings, originator: ORIGINATOR });
    const models = flags.bundled ? readableModels(BUNDLED_MODELS) : (await modelsOnOffer(connect())).catalog;
    printJson({ models }, 2);
    return 0;
  },
});

const promptInput = defineCommand({
  flags: threadFlags,
  operands: [{ name: "prompt", description: "A first message" }],
  async run({ host, flags, operands: [text] }) {
    const settings = await loadSettings(
      host,
      { originator: ORIGINATOR },
      await withModelFlags(host, flags, configRequest(flags)),
    );
    const input = inputOf(host, flags, text);
    const prompt = input.length > 0 ? [(await readSubmission(input, host.cwd)).message] : [];
    const secrets = new Secrets(settings.config.cwd);
    learnSecrets(secrets, host, settings);
    printJson([...contextUpdates([], settings, secrets), ...prompt], 2);
    return 0;
  },
});

export const debug = defineCommand({
  flags: configFlags,
  subcommands: {
    models: { description: "Print the catalogue of models as JSON", load: async () => models },
    "prompt-input": { description: "Print the messages that open a new thread as JSON", load: async () => promptInput },
  },
});
