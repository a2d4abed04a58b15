// Replaces a standalone install with the latest release. However it ends, the old version or the new one runs.
import { join } from "node:path";
import { UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import { tryLock, waitForLock } from "../host/lock.ts";
import { readArchive } from "./archive.ts";
import { discard, type Installed, installLock, isStandalone, readInstalled } from "./installed.ts";
import { packageFolder } from "./layout.ts";
import { downloadArchive, latestRelease, type OnProgress, RELEASES_PAGE, type Release } from "./releases.ts";
import { proveStarts, stage } from "./stage.ts";
import { swapFolders } from "./swap-linux.ts";
import { startHelper, takeFailure } from "./swap-windows.ts";

export interface Reporter {
  say(message: string): void;
  /** Shows a download for as long as it lasts. */
  downloading<T>(label: string, download: (onProgress?: OnProgress) => Promise<T>): Promise<T>;
}

const orderOf = (release: Release, installed: Installed): number =>
  Bun.semver.order(release.version, installed.version);

const isPrerelease = ({ version }: { version: string }): boolean => /^[\d.]+-/.test(version);

/** A prerelease can be marked as the latest by mistake. It is only for those who run one already. */
const isUnwanted = (release: Release, installed: Installed): boolean =>
  isPrerelease(release) && !isPrerelease(installed);

/** What to tell a person who asked to hear of updates, if there is one. */
export async function updateNotice(host: Host): Promise<string | null> {
  const installed = readInstalled(packageFolder(host));
  const release = await latestRelease(installed.target, host.env);
  const order = orderOf(release, installed);
  const isFix = order === 0 && installed.digest !== undefined && installed.digest !== release.digest;
  if ((order <= 0 && !isFix) || isUnwanted(release, installed)) return null;
  const advice = isStandalone(installed.folder) ? "Run codex update." : `Get it from ${RELEASES_PAGE}.`;
  return `${isFix ? "A fix to " : ""}codEx ${release.version} is available. ${advice}`;
}

async function lockInstall(folder: string, reporter: Reporter): Promise<Disposable> {
  const lock = tryLock(installLock(folder));
  if (!lock) reporter.say("Waiting for another install to finish.");
  return lock ?? waitForLock(installLock(folder), "exclusive");
}

/** Returns the outcome, for a person to read. */
export async function update(host: Host, reporter: Reporter): Promise<string> {
  const folder = packageFolder(host);
  if (!isStandalone(folder)) {
    throw new UserError(
      `${folder} is not a standalone install, so it cannot update itself. Update it the way that you installed it, or install from ${RELEASES_PAGE}.`,
    );
  }
  using _lock = await lockInstall(folder, reporter);
  const staged = `${folder}.new`;
  for (const leftover of [staged, `${folder}.old`]) discard(leftover);
  const failure = takeFailure(folder);
  if (failure) reporter.say(`The last update failed: ${failure}`);

  const installed = readInstalled(folder);
  const release = await latestRelease(installed.target, host.env);
  const { version } = release;
  if (orderOf(release, installed) < 0)
    return `codEx ${installed.version} is newer than the latest release, ${version}.`;
  if (isUnwanted(release, installed))
    return `codEx ${installed.version} stays, since ${version} is a prerelease. To try it, run install.sh with CODEX_RELEASE=${version}.`;
  if (release.digest === installed.digest) return `codEx ${installed.version} is up to date.`;

  const archive = await reporter.downloading(`Downloading codEx ${version}`, (onProgress) =>
    downloadArchive(release, host.env, onProgress),
  );
  try {
    await stage(staged, readArchive(archive), release, installed, host.env);
    if (host.platform === "win32") {
      startHelper(join(staged, installed.entrypoint), host);
      return `codEx ${version} will be in place in a moment. Check with codex --version.`;
    }
    await swapFolders(folder, staged, () => proveStarts(join(folder, installed.entrypoint), version, host.env));
    return `Updated codEx from ${installed.version} to ${version}.`;
  } catch (error) {
    discard(staged);
    throw error;
  }
}
