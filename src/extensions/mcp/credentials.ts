// Where the sign-ins to MCP servers are kept, in Codex's formats: the system's keyring, or .credentials.json.

import { join } from "node:path";
import * as v from "valibot";
import type { Settings } from "../../config/schema.ts";
import { readDocumentIfPresent } from "../../host/documents.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { maybe, parseJsonAs } from "../../host/lenient.ts";
import { waitForLock } from "../../host/lock.ts";
import { removeTemporaryFilesOf } from "../../host/temporary-files.ts";
import { keyringFailure, writeSecret } from "../../model/auth/login-store.ts";
import type { HttpServer } from "./servers.ts";

const text = maybe(v.string());
const GrantSchema = v.object({
  issuer: text,
  client_id: v.string(),
  client_secret: text,
  token_endpoint_auth_method: text,
  access_token: v.string(),
  /** The expiry, in milliseconds since 1970. */
  expires_at: maybe(v.number()),
  refresh_token: text,
  scopes: v.nullish(v.array(v.string()), []),
});
const JsonTable = v.record(v.string(), v.unknown());

export type Grant = v.InferOutput<typeof GrantSchema>;

const SERVICE = "Codex MCP Credentials";

export class McpCredentials {
  private readonly key: string;
  private readonly path: string;
  private readonly mode: Settings["mcp_oauth_credentials_store"];

  constructor(
    private readonly server: HttpServer,
    private readonly host: Host,
    settings: Settings,
  ) {
    const identity = JSON.stringify({ type: "http", url: server.url, headers: {} });
    this.key = `${server.name}|${Bun.SHA256.hash(identity, "hex").slice(0, 16)}`;
    this.path = join(host.codexHome, ".credentials.json");
    this.mode = settings.mcp_oauth_credentials_store;
  }

  /** Every change holds this lock. A refresh token may work only once, so a refresh holds it from its read on. */
  lock(): Promise<Disposable> {
    return waitForLock(join(this.host.codexHome, "locks", "mcp-credentials.lock"), "exclusive");
  }

  /** A write to the keyring removes the file's entry, so one that is there is the newer. */
  async read(): Promise<Grant | undefined> {
    if (this.mode === "disabled") return undefined;
    const filed = v.safeParse(GrantSchema, this.mode === "keyring" ? undefined : this.entries()[this.key]);
    if (filed.success) return filed.output;
    const secret = parseJsonAs(JsonTable, (await this.withKeyring((entry) => Bun.secrets.get(entry))) ?? undefined);
    const kept = v.safeParse(GrantSchema, { ...secret, ...Object(secret?.token_response) });
    return kept.success ? kept.output : undefined;
  }

  checkWritable(): void {
    if (this.mode !== "disabled") return;
    throw new UserError('A sign-in cannot be kept, because mcp_oauth_credentials_store is "disabled".');
  }

  async write(grant: Grant): Promise<void> {
    this.checkWritable();
    const { name: server_name, url } = this.server;
    const { access_token, refresh_token, ...rest } = grant;
    const token_response = { access_token, token_type: "bearer", refresh_token };
    const value = JSON.stringify({ server_name, url, ...rest, token_response });
    const isKept = await this.withKeyring((entry) => Bun.secrets.set({ ...entry, value }).then(() => true));
    this.file(isKept ? undefined : { server_name, server_url: url, ...grant });
  }

  /** Resolves to false if there was nothing to remove. */
  async remove(): Promise<boolean> {
    if (this.mode === "disabled") return false;
    const wasFiled = this.key in this.entries();
    this.file(undefined);
    return (await this.withKeyring((entry) => Bun.secrets.delete(entry))) || wasFiled;
  }

  private entries(): Record<string, unknown> {
    const entries = parseJsonAs(JsonTable, readDocumentIfPresent(this.path)?.trim() || "{}");
    if (entries) return entries;
    throw new UserError(`${this.path} does not hold a JSON object. Repair it, or remove it and sign in again.`);
  }

  private file(entry: object | undefined): void {
    const entries = this.entries();
    removeTemporaryFilesOf(this.path);
    if (!entry && !(this.key in entries)) return;
    writeSecret(this.path, `${JSON.stringify({ ...entries, [this.key]: entry }, null, 2)}\n`);
  }

  /** Resolves to undefined where the file stands in for the keyring. */
  private async withKeyring<T>(use: (entry: { service: string; name: string }) => Promise<T>): Promise<T | undefined> {
    try {
      return this.mode === "file" ? undefined : await use({ service: SERVICE, name: this.key });
    } catch (error) {
      if (this.mode === "auto") return undefined;
      throw keyringFailure(error, "mcp_oauth_credentials_store");
    }
  }
}
