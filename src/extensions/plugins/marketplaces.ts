// Adds, upgrades and removes marketplaces. A local one is read where it lies, and is never changed or deleted.
import { existsSync, realpathSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import type { Config } from "../../config/config.ts";
import { editConfig } from "../../config/edit.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import { isFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { expandHome } from "../../host/paths.ts";
import type { AddedMarketplace, MarketplaceRequest, UpgradedMarketplaces } from "../../protocol/extensions.ts";
import { namesAt } from "../entries.ts";
import { installedCopy } from "./cache.ts";
import { cloneOf, type Origin, originOf, readMarketplace, refuseRemote } from "./catalog.ts";
import { copyPlugin } from "./install.ts";
import { repositoryUrl, Staging } from "./staging.ts";

const GIT_URL = /^([a-z][a-z+]*:\/\/|[\w.-]+@[\w.-]+:)/;

function parseOrigin({ source, ref, sparsePaths = [] }: MarketplaceRequest, home: string, cwd: string): Origin {
  const folder = resolve(cwd, expandHome(source, home));
  if (source && isFolder(folder)) {
    if (ref || sparsePaths.length > 0) throw new UserError("--ref and --sparse are for Git sources, not for folders.");
    return { source_type: "local", source: realpathSync(folder) };
  }
  const [, place = "", suffix] =
    (GIT_URL.test(source) ? /^(.*?)(?:#(.+))?$/ : /^(.*?)(?:[@#](.+))?$/).exec(source) ?? [];
  const url = repositoryUrl(place);
  if (!GIT_URL.test(url)) throw new UserError(`"${source}" is not a folder, an owner/repo or a Git URL.`);
  return {
    source_type: "git",
    source: url,
    ref: ref ?? suffix,
    sparse_paths: sparsePaths[0] ? sparsePaths : undefined,
  };
}

function fetchInto(staging: Staging, { source: url, ref, sparse_paths: sparsePaths }: Origin): Promise<string> {
  return staging.clone({ url, ref, sparsePaths });
}

export async function addMarketplace(
  host: Host,
  config: Config,
  request: MarketplaceRequest,
): Promise<AddedMarketplace> {
  refuseRemote(request.source);
  const origin = parseOrigin(request, host.home, config.cwd);
  await using staging = new Staging(host, config);
  const isGit = origin.source_type === "git";
  const fetched = isGit ? await fetchInto(staging, origin) : origin.source;
  const { name } = readMarketplace(fetched, []);
  refuseRemote(name);
  const known = originOf(config, name);
  if (known && !Bun.deepEquals(known, origin)) {
    throw new UserError(`A marketplace named ${name} has been added from another source. Remove that one first.`);
  }
  const installedRoot = isGit ? cloneOf(host, name) : fetched;
  if (isGit) staging.replace(installedRoot, fetched);
  const edits = Object.entries(origin).map(([key, value = null]) => ({ keyPath: ["marketplaces", name, key], value }));
  await editConfig(host, edits);
  return { marketplaceName: name, installedRoot, alreadyAdded: known !== undefined };
}

/** The marketplace's installed plugins stay. The result is the clone that was deleted, if there was one. */
export async function removeMarketplace(host: Host, config: Config, name: string): Promise<string | null> {
  if (!namesAt(config.layers, ["marketplaces"]).includes(name)) {
    throw new UserError(`There is no marketplace named ${name} in config.toml.`);
  }
  const clone = cloneOf(host, name);
  await editConfig(host, [{ keyPath: ["marketplaces", name], value: null }]);
  if (!existsSync(clone)) return null;
  rmSync(clone, { recursive: true });
  return clone;
}

async function upgrade(host: Host, config: Config, name: string, origin: Origin): Promise<string> {
  await using staging = new Staging(host, config);
  const fetched = await fetchInto(staging, origin);
  // A broken release must not replace a working one.
  readMarketplace(fetched, []);
  const root = cloneOf(host, name);
  staging.replace(root, fetched);
  const problems: string[] = [];
  for (const entry of readMarketplace(root, [], name).plugins.filter((entry) => installedCopy(host, entry))) {
    await copyPlugin(host, config, entry).catch((error) => problems.push(messageOf(error)));
  }
  if (problems.length > 0) throw new UserError(problems.join("\n"));
  return root;
}

/** Fetches one Git marketplace, or all, and refreshes the plugins that were installed from them. */
export async function upgradeMarketplaces(host: Host, config: Config, only?: string): Promise<UpgradedMarketplaces> {
  if (only !== undefined && originOf(config, only)?.source_type !== "git") {
    throw new UserError(`There is no Git marketplace named ${only}.`);
  }
  const result: UpgradedMarketplaces = { selectedMarketplaces: [], upgradedRoots: [], errors: [] };
  for (const name of only ? [only] : namesAt(config.layers, ["marketplaces"])) {
    try {
      const origin = originOf(config, name);
      if (origin?.source_type !== "git") continue;
      result.selectedMarketplaces.push(name);
      result.upgradedRoots.push(await upgrade(host, config, name, origin));
    } catch (error) {
      result.errors.push({ marketplaceName: name, message: messageOf(error) });
    }
  }
  return result;
}
