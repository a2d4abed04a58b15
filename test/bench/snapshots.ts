// What snapshots cost: in time beside a shadow Git repository, and in disk space and memory.
// Usage: npm run bench -- snapshots [PART…]
import { join } from "node:path";
import { $ } from "bun";
import { Box } from "../support/box.ts";
import { Engine } from "../support/rewind.ts";
import { alternately, count, mb, ms, ratio, runParts, table, timed } from "./shared/measure.ts";
import { peakUntilExit } from "./shared/processes.ts";
import { editSources, SETTLE_MS, writeSources } from "./shared/source-tree.ts";

const EDITS = 10;

const tenKilobytes = () => crypto.getRandomValues(new Uint8Array(5000)).toHex();

/** Each takes the name of a store, which it creates if it is new. */
const CAPTURES = [
  (box, store) => {
    const CODEX_HOME = join(box.write(join(box.root, store, "config.toml"), ""), "..");
    return box.run(["rewind", "snapshot"], { env: { ...box.env, CODEX_HOME } });
  },
  (box, store) => {
    const env = { ...box.env, GIT_DIR: join(box.root, `${store}.git`), GIT_WORK_TREE: box.workspace };
    const script = `${box.has(env.GIT_DIR) ? "" : "git init && "}git add -A && git write-tree`;
    return $`sh -c ${script}`.cwd(box.workspace).env(env).quiet();
  },
];

async function time() {
  const row = table("Capture", "codEx", "Git", "Ratio");
  const report = (name, [ours, git]) => row(name, ms(ours), ms(git), ratio(ours, git));
  for (const files of [5000, 50_000]) {
    const sides = CAPTURES.map((capture) => ({ capture, box: new Box(), stores: 0 }));
    for (const { box } of sides) writeSources(box, files);
    await Bun.sleep(SETTLE_MS);
    const first = (side) => timed(() => side.capture(side.box, `store-${++side.stores}`));
    report(`The first of ${count(files)} files`, await alternately(files > 5000 ? 1 : 3, sides, first));
    function next({ capture, box, stores }) {
      editSources(box, files, EDITS);
      return timed(() => capture(box, `store-${stores}`));
    }
    report(`The next of ${count(files)} files`, await alternately(9, sides, next));
  }
}

async function growth() {
  const box = new Box();
  writeSources(box, 5000, tenKilobytes);
  const engine = new Engine(box);
  const used = async () => Number.parseInt(await $`du -s -B1 ${engine.workspace.storeDir}`.text(), 10);
  await engine.run("snapshot", "");
  const before = await used();
  for (let turn = 0; turn < 100; turn++) await engine.turn(() => editSources(box, 5000, EDITS, tenKilobytes));
  return (await used()) - before;
}

function peakMemory() {
  const box = new Box();
  writeSources(box, 50_000, tenKilobytes);
  return peakUntilExit(box.start(["rewind", "snapshot"]));
}

async function space() {
  const row = table("Measure", "Result");
  row("Disk space added by 100 turns of 10 edits on 5,000 files", mb(await growth()));
  row("Peak resident memory of a first capture of 50,000 files", mb(await peakMemory()));
}

await runParts({ time, space });
