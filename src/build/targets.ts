// The systems that codEx is built for, and the npm packages that hold their Bun and their ripgrep.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { ancestors } from "../host/paths.ts";

export interface Target {
  name: string;
  /** Bun's name for the target, which is also that of its package under @oven. */
  bun: string;
  ripgrep: string;
  /** What the name of a program ends with. */
  exe: "" | ".exe";
}

export const TARGETS: Target[] = [
  { name: "x86_64-unknown-linux-gnu", bun: "bun-linux-x64", ripgrep: "ripgrep-linux-x64", exe: "" },
  { name: "x86_64-unknown-linux-musl", bun: "bun-linux-x64-musl", ripgrep: "ripgrep-linux-x64", exe: "" },
  { name: "x86_64-pc-windows-msvc", bun: "bun-windows-x64", ripgrep: "ripgrep-win32-x64", exe: ".exe" },
];

export const NATIVE = process.platform === "win32" ? "x86_64-pc-windows-msvc" : "x86_64-unknown-linux-gnu";
export const ROOT = join(import.meta.dirname, "../..");

/** A folder that `fill` makes once, and that later builds find. */
export async function cached(name: string, fill: (folder: string) => Promise<unknown>): Promise<string> {
  const folder = join(ROOT, "dist/.cache", name);
  if (existsSync(folder)) return folder;
  mkdirSync(join(folder, ".."), { recursive: true });
  const scratch = mkdtempSync(`${folder}-`);
  try {
    await fill(scratch);
    renameSync(scratch, folder);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return folder;
}

/** The folder of a package that the lockfile pins. npm installs only those for this system, so others are fetched. */
export async function npmPackage(name: string): Promise<string> {
  const installed = ancestors(ROOT)
    .map((folder) => join(folder, "node_modules", name))
    .find(existsSync);
  if (installed) return installed;
  const { packages } = await Bun.file(join(ROOT, "package-lock.json")).json();
  const { version, integrity } = packages[`node_modules/${name}`];
  return cached(`${name}@${version}`, async (folder) => {
    const file = (await $`npm pack --silent --pack-destination ${folder} ${name}@${version}`.cwd(ROOT).text()).trim();
    const digest = Bun.SHA512.hash(await Bun.file(join(folder, file)).bytes(), "base64");
    if (integrity !== `sha512-${digest}`) throw new Error(`${name}@${version} is not what package-lock.json pins.`);
    await $`tar -xzf ${file} --strip-components=1 && rm ${file}`.cwd(folder);
  });
}
