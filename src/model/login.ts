// The stored sign-in: $CODEX_HOME/auth.json, in Codex's format.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Settings } from "../config/schema.ts";
import { UserError } from "../host/errors.ts";
import { PRIVATE_FILE, readTextIfPresent, writeAtomically } from "../host/files.ts";
import type { Host } from "../host/host.ts";

export type Login = { mode: "apikey"; key: string } | { mode: "chatgpt" };

const AuthFile = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ auth_mode: v.nullish(v.string()), OPENAI_API_KEY: v.nullish(v.string()), tokens: v.nullish(v.unknown()) }),
);

const authPath = (host: Host): string => join(host.codexHome, "auth.json");

export function readLogin(host: Host): Login | undefined {
  const text = readTextIfPresent(authPath(host));
  if (text === undefined) return undefined;
  const file = v.safeParse(AuthFile, text);
  // A parser's message could quote the secret.
  if (!file.success) throw new UserError(`${authPath(host)} is damaged. Run \`codex login\` to sign in again.`);
  const { auth_mode: mode, OPENAI_API_KEY: key, tokens } = file.output;
  if (key && (mode ?? "apikey") === "apikey") return { mode: "apikey", key };
  return tokens ? { mode: "chatgpt" } : undefined;
}

export function storeApiKey(host: Host, settings: Settings, key: string): void {
  if (settings.forced_login_method === "chatgpt") {
    throw new UserError('API keys are turned off by forced_login_method = "chatgpt".');
  }
  const store = settings.cli_auth_credentials_store;
  if (store === "keyring" || store === "ephemeral") {
    throw new UserError(
      `cli_auth_credentials_store = "${store}" forbids storing the key in a file. Set CODEX_API_KEY.`,
    );
  }
  if (!/^[!-~]+$/.test(key)) throw new UserError("That is not an API key: a key is one word of ASCII characters.");
  const content = JSON.stringify({ auth_mode: "apikey", OPENAI_API_KEY: key }, null, 2);
  writeAtomically(authPath(host), `${content}\n`, PRIVATE_FILE);
}

/** False when there was nothing to remove. */
export function removeLogin(host: Host): boolean {
  const found = existsSync(authPath(host));
  rmSync(authPath(host), { force: true });
  return found;
}
