// What snapshots cost in disk space and memory. Usage: npm run bench -- rewind
import { $ } from "bun";
import { Box } from "../support/box.ts";
import { cleanUp } from "../support/cleanup.ts";
import { Engine } from "../support/rewind.ts";

const MB = 2 ** 20;
const pathOf = (n) => `p${Math.floor(n / 500)}/d${Math.floor(n / 20)}/f${n}.ts`;
const tenKilobytes = () => crypto.getRandomValues(new Uint8Array(5000)).toHex();

function sourceTree(files) {
  const box = new Box();
  for (let n = 0; n < files; n++) box.write(pathOf(n), tenKilobytes());
  return box;
}

async function growth() {
  const box = sourceTree(5000);
  const engine = new Engine(box);
  const used = async () => Number.parseInt(await $`du -s -B1 ${engine.workspace.storeDir}`.text(), 10);
  await engine.run("snapshot", "");
  const before = await used();
  for (let turn = 0; turn < 100; turn++) {
    await engine.turn(() => {
      for (let edit = 0; edit < 10; edit++) box.write(pathOf(Math.floor(Math.random() * 5000)), tenKilobytes());
    });
  }
  return (await used()) - before;
}

async function peakMemory() {
  const child = sourceTree(50_000).start(["rewind", "snapshot"]);
  if ((await child.exited) !== 0) throw new Error(await child.stderr.text());
  return child.resourceUsage().maxRSS;
}

console.log(`100 turns of 10 edits on 5,000 files of 10 KB add ${((await growth()) / MB).toFixed(1)} MB`);
console.log(`A first capture of 50,000 such files peaks at ${((await peakMemory()) / MB).toFixed(0)} MB`);
await cleanUp();
