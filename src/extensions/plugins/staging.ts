// Fetches into a folder of its own, which takes its place only when it is whole. Git never runs in the open repository.
import { existsSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Config } from "../../config/config.ts";
import { UserError } from "../../host/errors.ts";
import { listFolder, makePrivateFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import type { PluginSource } from "../../protocol/extensions.ts";
import { Programs } from "../programs.ts";

const FETCH_SECONDS = 600;

type NpmSource = Extract<PluginSource, { source: "npm" }>;

export interface Repository {
  url: string;
  ref?: string;
  /** Only these folders are checked out. */
  sparsePaths?: string[];
}

/** `owner/repo` is on GitHub. */
export function repositoryUrl(given: string): string {
  return /^\w[\w-]*\/[\w.-]+$/.test(given) ? `https://github.com/${given.replace(/\.git$/, "")}.git` : given;
}

export class Staging implements AsyncDisposable {
  readonly folder: string;
  private readonly programs: Programs;

  constructor(host: Host, config: Config) {
    const parent = join(host.codexHome, ".tmp");
    makePrivateFolder(parent);
    this.folder = mkdtempSync(join(parent, "staging-"));
    this.programs = new Programs(host, config);
  }

  /** Resolves to the checkout. */
  async clone({ url, ref, sparsePaths = [] }: Repository): Promise<string> {
    if (ref?.startsWith("-")) throw new UserError(`"${ref}" is not a branch, a tag or a commit.`);
    const checkout = join(this.folder, "clone");
    const git = async (...args: string[]) => {
      // Git's hooks and aliases set these, and they would turn the commands on the user's own repository.
      const env = { GIT_TERMINAL_PROMPT: "0", GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
      const job = { argv: ["git", ...args], cwd: this.folder, env, timeoutSec: FETCH_SECONDS };
      const { status, stderr } = await this.programs.run(job);
      if (status !== 0) throw new UserError(`Git could not fetch the repository: ${stderr.trim()}`);
    };
    await git("clone", "--quiet", "--no-checkout", "--filter=blob:none", "--", url, checkout);
    if (sparsePaths.length > 0) await git("-C", checkout, "sparse-checkout", "set", "--", ...sparsePaths);
    await git("-C", checkout, "checkout", "--quiet", ref ?? "HEAD", "--");
    return checkout;
  }

  /** Resolves to the files of an npm package. None of its scripts runs, and its dependencies are not fetched. */
  async unpack({ package: name, version = "latest", registry }: NpmSource): Promise<string> {
    const spec = `${name}@${version}`;
    // npm would take anything else for a path, a URL or a repository.
    if (!/^(@\w[\w.-]*\/)?\w[\w.-]*@[\w^~<>=*][\w^~<>=*.+| -]*$/.test(spec) || /\.(tgz|tar|tar\.gz)$/i.test(spec)) {
      throw new UserError(`"${spec}" is not an npm package and version.`);
    }
    if (registry && !registry.startsWith("https://"))
      throw new UserError(`The registry of ${name} must start with https://.`);
    const argv = ["npm", "pack", "--ignore-scripts", ...(registry ? [`--registry=${registry}`] : []), "--", spec];
    const { status, stderr } = await this.programs.run({ argv, cwd: this.folder, env: {}, timeoutSec: FETCH_SECONDS });
    const archive = listFolder(this.folder).find((file) => file.endsWith(".tgz"));
    if (status !== 0 || !archive) throw new UserError(`npm could not fetch ${spec}: ${stderr.trim()}`);
    const unpacked = join(this.folder, "unpacked");
    await new Bun.Archive(await Bun.file(join(this.folder, archive)).bytes()).extract(unpacked);
    return join(unpacked, "package");
  }

  /** If the replacement fails, what was at `target` is still there. */
  replace(target: string, staged: string): void {
    const old = join(this.folder, "old");
    makePrivateFolder(dirname(target));
    if (existsSync(target)) renameSync(target, old);
    try {
      renameSync(staged, target);
    } catch (error) {
      if (existsSync(old)) renameSync(old, target);
      throw error;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.programs.close();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
