// The catalogue that a provider serves, and its cache. Only a release's first use waits for it: after that, it is
// renewed beside a reply, for the threads that start later.
import { join } from "node:path";
import * as v from "valibot";
import { readTextIfPresent, writeAtomically } from "../../host/files.ts";
import { VERSION } from "../../host/identity.ts";
import { parseJsonAs } from "../../host/lenient.ts";
import type { Access } from "../auth/access.ts";
import type { Connection } from "../connection.ts";
import { ModelFailure } from "../failures.ts";
import { callJson } from "../json-call.ts";
import { type ModelInfo, readableModels } from "./catalog.ts";

const FRESH_MS = 5 * 60_000;
const TIME_LIMIT_MS = 5000;

const Served = v.object({ models: v.optional(v.array(v.unknown()), []) });
const Cache = v.object({
  fetched_at: v.string(),
  etag: v.nullish(v.string()),
  client_version: v.string(),
  identity: v.string(),
  models: v.array(v.unknown()),
});
type Cache = v.InferOutput<typeof Cache>;

export interface CatalogSource {
  /** What tells one account's catalogue from another's. */
  owner: string;
  /** The catalogue's address, if it is not `models` under the provider's. */
  url?: string;
  /** The address is not the provider's, so it gets none of the provider's credentials or headers. */
  isPublic?: boolean;
  isForApiKey?: boolean;
}

export class RemoteCatalog {
  private readonly path: string;
  private readonly identity: string;
  private cache: Cache | undefined;
  private fetching: Promise<void> | undefined;
  private failedAt = 0;

  constructor(
    private readonly connection: Connection,
    private readonly source: CatalogSource,
  ) {
    this.path = join(connection.caller.host.codexHome, "models_cache.json");
    this.identity = Bun.SHA256.hash(`${source.url ?? connection.provider.base_url} ${source.owner}`, "hex");
  }

  /** The list is empty if the provider has no catalogue, or cannot be reached. */
  async models(): Promise<ModelInfo[]> {
    const stored = parseJsonAs(Cache, readTextIfPresent(this.path));
    if (stored?.identity === this.identity) this.cache = stored;
    // The catalogue of an earlier release lacks the models that this one has brought.
    if (this.cache?.client_version !== VERSION) await this.fetch();
    return readableModels(this.cache?.models ?? []);
  }

  /** `etag` is the catalogue's version as a model reply announced it. The promise never rejects. */
  async renew(etag: string | null): Promise<void> {
    const { cache } = this;
    const isRecent = (time: number) => Math.abs(Date.now() - time) < FRESH_MS;
    const isCurrent =
      cache?.client_version === VERSION && (etag ? etag === cache.etag : isRecent(Date.parse(cache.fetched_at)));
    if (isCurrent || isRecent(this.failedAt)) return;
    this.fetching ??= this.fetch(etag).finally(() => {
      this.fetching = undefined;
    });
    await this.fetching;
  }

  private async fetch(announced?: string | null): Promise<void> {
    try {
      const { models, etag } = await this.download();
      const fetched_at = new Date().toISOString();
      this.cache = { fetched_at, etag: announced ?? etag, client_version: VERSION, identity: this.identity, models };
      writeAtomically(this.path, JSON.stringify(this.cache));
    } catch {
      // The models at hand still serve, and a model request reports what is wrong with the provider.
      this.failedAt = Date.now();
    }
  }

  private async download(): Promise<Pick<Cache, "models" | "etag">> {
    const { connection, source } = this;
    try {
      const signal = AbortSignal.timeout(TIME_LIMIT_MS);
      const describe = (access: Access) => {
        const url = source.url ? new URL(source.url) : connection.url("models", access);
        url.searchParams.set("client_version", VERSION);
        return { url, signal };
      };
      const { value, headers } = await (source.isPublic
        ? callJson(connection.caller, describe({}), Served)
        : connection.call(describe, Served, signal));
      return { models: value.models, etag: headers.get("etag") };
    } catch (error) {
      // The absence of a catalogue is cached too. A firewall may admit only the API, and must not delay every start.
      const isAbsent = source.isForApiKey || (error instanceof ModelFailure && error.status === 404);
      if (isAbsent && !this.cache?.models.length) return { models: [] };
      throw error;
    }
  }
}
