// Where the text of a sign-in is kept: in auth.json, in the system's keyring, or only in this process.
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

const SIGNED_OUT = "{}\n";

export const authPath = (host: Host): string => join(host.codexHome, "auth.json");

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

function inFile(host: Host): LoginStore {
  const path = authPath(host);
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

function inKeyring(host: Host): LoginStore {
  const entry = {
    service: "Codex Auth",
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
      await inFile(host).remove();
    },
    remove: async () => [await inFile(host).remove(), await use(() => Bun.secrets.delete(entry))].includes(true),
  };
}

/** A write to the keyring removes the file, so a file that exists is the newer of the two. */
function inKeyringOrFile(host: Host): LoginStore {
  const keyring = inKeyring(host);
  const file = inFile(host);
  return {
    name: "The stored sign-in",
    read: async () => (await file.read()) ?? keyring.read().catch(() => undefined),
    write: (text) => keyring.write(text).catch(() => file.write(text)),
    remove: async () => [await file.remove(), await keyring.remove().catch(() => false)].includes(true),
  };
}

class MemoryStore implements LoginStore {
  readonly name = "The sign-in";
  private text: string | undefined;

  async read(): Promise<string | undefined> {
    return this.text;
  }

  async write(text: string): Promise<void> {
    this.text = text;
  }

  async remove(): Promise<boolean> {
    const wasSignedIn = this.text !== undefined;
    this.text = undefined;
    return wasSignedIn;
  }
}

const inMemory = (host: Host): LoginStore => host.instances.of(MemoryStore);

const STORES = { file: inFile, keyring: inKeyring, auto: inKeyringOrFile, ephemeral: inMemory };

export function loginStore(host: Host, settings: Settings): LoginStore {
  return STORES[settings.cli_auth_credentials_store ?? "file"](host);
}
