// The keys of the built-in hosted providers. They are kept apart from auth.json, which Codex rewrites.
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { parseJsonAs } from "../../host/lenient.ts";
import { builtInHosted, HOSTED_PROVIDERS, type HostedProvider, isHostedId } from "../hosted-providers.ts";
import { type LoginContext, lockLogin, requireApiKey } from "./login.ts";
import { type LoginStore, loginStore, PROVIDER_KEYS } from "./login-store.ts";

const KeysFile = v.object({ version: v.literal(1), keys: v.record(v.string(), v.string()) });

export const keyStore = ({ host, settings }: LoginContext): LoginStore => loginStore(host, settings, PROVIDER_KEYS);

/** The stored keys, by provider. */
export async function storedKeys(caller: LoginContext): Promise<Record<string, string>> {
  const store = keyStore(caller);
  const text = await store.read();
  if (text === undefined) return {};
  const parsed = parseJsonAs(KeysFile, text);
  // A parser's message could quote a key.
  if (!parsed)
    throw new UserError(`${store.name} is damaged, or a newer codEx wrote it. Remove it, or run \`codex logout\`.`);
  return parsed.keys;
}

/** The key that requests use: the one in the provider's variable, or else the stored one. */
export async function currentKey(
  caller: LoginContext,
  id: string,
  { env_key }: HostedProvider,
): Promise<string | undefined> {
  return caller.host.env[env_key]?.trim() || (await storedKeys(caller))[id];
}

/** The stored keys by the names of their variables, for masking. A request that needs one reports any fault. */
export async function storedKeysByVariable(caller: LoginContext): Promise<Record<string, string>> {
  // A locked keyring would ask for its password at every start, even of a thread that needs no key.
  const { settings } = caller;
  const needsKey = builtInHosted(settings.model_provider, settings);
  const reader = needsKey ? caller : { ...caller, settings: { ...settings, cli_auth_credentials_store: undefined } };
  const keys = Object.entries(await storedKeys(reader).catch(() => ({})));
  return Object.fromEntries(keys.map(([id, key]) => [isHostedId(id) ? HOSTED_PROVIDERS[id].env_key : id, key]));
}

export async function storeProviderKey(caller: LoginContext, id: string, key: string): Promise<void> {
  if (!builtInHosted(id, caller.settings)) throw new UserError(`"${id}" is not a built-in provider that takes a key.`);
  requireApiKey(key, caller.settings);
  using _lock = await lockLogin(caller);
  const keys = { ...(await storedKeys(caller)), [id]: key };
  await keyStore(caller).write(`${JSON.stringify({ version: 1, keys }, null, 2)}\n`);
}
