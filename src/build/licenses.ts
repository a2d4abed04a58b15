// The licences of what a package holds.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isInside } from "../host/paths.ts";
import type { PackageFile } from "./package.ts";
import { npmPackage, ROOT } from "./targets.ts";

/** The npm package of ripgrep holds only the licence of its own wrapper. */
const RIPGREP = `ripgrep (https://github.com/BurntSushi/ripgrep), by Andrew Gallant, is used under the Unlicense.
It links PCRE2 (https://github.com/PCRE2Project/pcre2), under the BSD 3-Clause licence with the PCRE2 exception.
This build of it is Microsoft's:`;

export function license(name: string, ...texts: string[]): PackageFile {
  return { name: `codex-resources/licenses/${name}`, data: texts.join("\n\n") };
}

export const textOf = (...path: string[]): string => readFileSync(join(...path), "utf8");

function noticeOf(folder: string): string {
  const { name, version, license, author, repository } = JSON.parse(textOf(folder, "package.json"));
  const files = readdirSync(folder).filter((file) => /^(licen[sc]e|notice|copying)/i.test(file));
  const heading = [`==== ${name} ${version} (${license})`, author?.name ?? author, repository?.url ?? repository];
  return [heading.filter(Boolean).join("\n"), ...files.sort().map((file) => textOf(folder, file))].join("\n\n");
}

/** `inputs` are the absolute paths of the source files that went into the executable. */
export async function licenses(inputs: string[], ripgrep: string): Promise<PackageFile[]> {
  const folders = inputs.flatMap((input) => input.match(/^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/)?.[0] ?? []);
  // codEx itself may lie in a node_modules, with its libraries beside it or within it.
  const libraries = [...new Set(folders)].filter((folder) => !isInside(ROOT, folder));
  return [
    license("codex", textOf(ROOT, "LICENSE")),
    license("bun", textOf(await npmPackage("bun-types"), "docs/project/license.mdx")),
    license("libraries", ...libraries.map(noticeOf).sort()),
    license("models", textOf(ROOT, "src/model/catalog/data/LICENSE")),
    license("ripgrep", RIPGREP, textOf(ripgrep, "LICENSE")),
  ];
}
