// Records which functions the commonest runs call, for the layout of a release build. Usage: npm run order
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { ORDER_FOLDER } from "../../src/build/compile.ts";
import { ROOT } from "../../src/build/targets.ts";
import { scratchFolder } from "../support/box.ts";
import { cleanUp } from "../support/cleanup.ts";
import { js, patchText, say } from "../support/model.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const WORK = [
  [js(`await tools.apply_patch(${JSON.stringify(patchText("*** Add File: notes.txt", "+new"))})`)],
  [js(`text((await tools.exec_command({ cmd: "ls" })).output)`)],
  [say("It is **done**:\n\n```ts\nconst answer = 1;\n```")],
];

/** The most important comes first. */
const RUNS = {
  exec: (box) => box.turn(WORK),
  script: (box) => box.run(["code-mode-host"], { stdin: "" }),
  async snapshot(box) {
    for (let n = 0; n < 100; n++) box.write(`src/${n}.ts`, `${n}`);
    await box.run(["rewind", "snapshot"]);
    box.write("src/0.ts", "changed");
    await box.run(["rewind", "snapshot"]);
  },
  async chat(box) {
    box.model.replies = [...WORK];
    const screen = await Screen.open(box, { command: [box.executable] });
    await screen.send("go");
    await screen.see("const answer");
    await screen.send("/quit");
    await screen.child.exited;
  },
};

try {
  const built = scratchFolder();
  await $`${process.execPath} build.ts --record-order --out ${built}`.cwd(ROOT);
  const folder = join(ROOT, ORDER_FOLDER);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  for (const [index, [name, run]] of Object.entries(RUNS).entries()) {
    const box = Object.assign(trustedBox({ model: "" }), { executable: join(built, "bin/codex") });
    box.env.BUN_AOT_ORDER_OUT = join(folder, `${index + 1}-${name}.order`);
    await run(box);
  }
} finally {
  await cleanUp();
}
