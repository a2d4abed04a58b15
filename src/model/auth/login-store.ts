// Where the text of a sign-in is kept: in a file, in the system's keyring, or only in this process.
import { chmodSync, lstatSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../../config/schema.ts";
import { readDocumentIfPresent } from "../../host/documents.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import { PRIVATE_FILE, writeAtomically } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { forbidsReplacing } from "../../host/overwrite.ts";
import { resolveLinks } from "../../host/paths.ts";
import { removeTemporaryFilesOf } from "../../host/temporary-files.ts";

export interface LoginStore {
  /** The store's name in error messages. */
  name: string;
  read(): Promise<string | undefined>;
  write(text: string): Promise<void>;
  /** Resolves to whether there was a sign-in to remove. */
  remove(): Promise<boolean>;
}

/** One stored text: its file in $CODEX_HOME, and its service in the keyring. */
interface Slot {
  file: string;
  service: string;
}

const OPENAI_LOGIN: Slot = { file: "auth.json", service: "Codex Auth" };
export const PROVIDER_KEYS: Slot = { file: "provider-keys.json", service: "Codex Provider Keys" };

const SIGNED_OUT = "{}\n";

export const authPath = (host: Host): string => join(host.codexHome, OPENAI_LOGIN.file);

/**
 * The sandbox hides a link's target by covering that one file, so a new file in its place would be bare to commands that
 * are running. It is overwritten instead, in one write that leaves nothing to truncate. The caller holds the
 * file's lock.
 */
export function writeSecret(path: string, text: string): void {
  removeTemporaryFilesOf(path);
  const target =
    lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() && statSync(path, { throwIfNoEntry: false });
  if (target) {
    chmodSync(path, PRIVATE_FILE);
    writeFileSync(path, text.padEnd(target.size), { flag: "r+", flush: true });
  } else {
    writeAtomically(path, text, PRIVATE_FILE);
  }
}

function inFile(host: Host, { file }: Slot): LoginStore {
  const path = join(host.codexHome, file);
  return {
    name: path,
    async read() {
      const text = readDocumentIfPresent(path);
      return text === SIGNED_OUT ? undefined : text;
    },
    write: async (text) => writeSecret(path, text),
    async remove() {
      removeTemporaryFilesOf(path);
      if (!lstatSync(path, { throwIfNoEntry: false })) return false;
      try {
        rmSync(path);
        return true;
      } catch (error) {
        // A mount point cannot be removed, so it is emptied.
        if (!forbidsReplacing(error)) throw error;
        const wasSignedIn = readDocumentIfPresent(path) !== SIGNED_OUT;
        writeSecret(path, SIGNED_OUT);
        return wasSignedIn;
      }
    },
  };
}

export const keyringFailure = (error: unknown, setting: string): UserError =>
  new UserError(`The system's keyring cannot be used (${messageOf(error)}). Unlock it, or set ${setting} = "file".`);

function inKeyring(host: Host, slot: Slot): LoginStore {
  const entry = {
    service: slot.service,
    name: `cli|${Bun.SHA256.hash(resolveLinks(host.codexHome), "hex").slice(0, 16)}`,
  };
  const failed = (error: unknown): never => {
    throw keyringFailure(error, "cli_auth_credentials_store");
  };
  const use = <T>(action: () => Promise<T>) => Promise.try(action).catch(failed);
  return {
    name: "The sign-in in the keyring",
    read: async () => (await use(() => Bun.secrets.get(entry))) ?? undefined,
    async write(value) {
      await use(() => Bun.secrets.set({ ...entry, value }));
      await inFile(host, slot).remove();
    },
    remove: async () => [await inFile(host, slot).remove(), await use(() => Bun.secrets.delete(entry))].includes(true),
  };
}

/** A write to the keyring removes the file, so a file that exists is the newer of the two. */
function inKeyringOrFile(host: Host, slot: Slot): LoginStore {
  const keyring = inKeyring(host, slot);
  const file = inFile(host, slot);
  return {
    name: "The stored sign-in",
    read: async () => (await file.read()) ?? keyring.read().catch(() => undefined),
    write: (text) => keyring.write(text).catch(() => file.write(text)),
    remove: async () => [await file.remove(), await keyring.remove().catch(() => false)].includes(true),
  };
}

class TextsInMemory extends Map<Slot, string> {}

function inMemory(host: Host, slot: Slot): LoginStore {
  const texts = host.instances.of(TextsInMemory);
  return {
    name: "The sign-in",
    read: async () => texts.get(slot),
    write: async (text) => void texts.set(slot, text),
    remove: async () => texts.delete(slot),
  };
}

const STORES = { file: inFile, keyring: inKeyring, auto: inKeyringOrFile, ephemeral: inMemory };

export function loginStore(host: Host, settings: Settings, slot = OPENAI_LOGIN): LoginStore {
  return STORES[settings.cli_auth_credentials_store ?? "file"](host, slot);
}
