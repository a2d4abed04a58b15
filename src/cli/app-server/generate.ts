// `codex app-server generate-ts` and `generate-json-schema`.
import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { jsonSchemaFiles, typeScriptFiles } from "../../server/describe.ts";
import { type Command, defineCommand, UsageError } from "../command.ts";

function generator(filesOf: (experimental: boolean) => Record<string, string>): Command {
  return defineCommand({
    flags: {
      out: { type: "string", short: "o", valueHint: "dir", description: "The folder to write into" },
      experimental: { type: "boolean", description: "Include the experimental methods" },
    },
    async run({ flags: { out, experimental = false }, host }) {
      if (!out) throw new UsageError("--out is missing.");
      mkdirSync(resolve(host.cwd, out), { recursive: true });
      for (const [name, text] of Object.entries(filesOf(experimental)))
        writeFileSync(resolve(host.cwd, out, name), text);
      return 0;
    },
  });
}

export const generateTs: Command = generator(typeScriptFiles);
export const generateJsonSchema: Command = generator(jsonSchemaFiles);
