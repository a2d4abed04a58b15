// The bubblewrap that goes into a Linux package.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { $ } from "bun";
import { ROOT as root } from "./targets.ts";

async function servesAsBwrap(tree: string): Promise<boolean> {
  return (await $`${join(tree, "usr/bin/bwrap")} --help`.nothrow().text()).includes("--bind-fd");
}

/** The root of a tree that holds usr/bin/bwrap: the system's own, or the distribution's package unpacked without root. */
export async function bubblewrapTree(): Promise<string> {
  const unpacked = join(root, "node_modules/.cache/bubblewrap");
  for (const tree of ["/", unpacked]) if (await servesAsBwrap(tree)) return tree;
  const advice = "The sandbox needs a /usr/bin/bwrap that has --bind-fd. Install bubblewrap 0.10 or later.";
  if (!Bun.which("apt-get")) throw new Error(advice);
  const scratch = mkdtempSync(join(tmpdir(), "bubblewrap-"));
  const apt = ["-qq", "-o", `Dir::State::Lists=${scratch}/lists`, "-o", `Dir::Cache=${scratch}/cache`];
  try {
    await $`mkdir -p lists/partial cache ${unpacked}`.cwd(scratch);
    await $`apt-get ${apt} update && apt-get ${apt} download bubblewrap`.cwd(scratch).quiet();
    await $`dpkg-deb --extract bubblewrap_*.deb ${unpacked}`.cwd(scratch);
  } finally {
    rmSync(scratch, { recursive: true });
  }
  if (await servesAsBwrap(unpacked)) return unpacked;
  throw new Error(advice);
}
