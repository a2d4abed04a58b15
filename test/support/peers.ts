// Codex and its SDK, for the tests that run beside them. Each is installed from npm at its first use, and kept.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { cached } from "../../src/build/targets.ts";
import { VERSION } from "../../src/host/identity.ts";

async function install(spec, file, flags = []) {
  const folder = await cached(spec, (empty) => $`npm install --prefix ${empty} --ignore-scripts ${flags} ${spec} 1>&2`);
  const path = join(folder, "node_modules", file);
  if (!existsSync(path)) throw new Error(`${spec} has no ${file}.`);
  return path;
}

/** Returns the program's path. It contacts its vendor when it starts, so run it only without a network. */
export const installCodex = (version = VERSION) =>
  install(`@openai/codex@${version}`, "@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex");

/** Returns the module's path. The SDK's own copy of Codex is left out. */
export const installSdk = () =>
  install("@openai/codex-sdk@0.169.0", "@openai/codex-sdk/dist/index.js", ["--omit=optional"]);
