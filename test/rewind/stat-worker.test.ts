import { expect, test } from "bun:test";
import { linkSync } from "node:fs";
import { Box } from "../support/box.ts";
import { sh } from "../support/model.ts";
import { restore, rewind, treeOf } from "../support/rewind.ts";

test("in a workspace large enough for a second core, changes are found at both ends of the scan", async () => {
  const box = new Box();
  box.write("top", "top");
  for (let folder = 100; folder < 500; folder++) {
    for (const name of ["a", "b", "c", "é"]) box.write(`d${folder}/${name}`, "old");
    // Links are quicker to make than files.
    const filler = box.write(`d${folder}/filler`, "");
    for (let n = 0; n < 60; n++) linkSync(filler, `${filler}${n}`);
  }
  await Bun.sleep(50);
  await rewind(box, "snapshot");
  const before = treeOf(box.workspace);

  const ends = "d100 d300 d497 d498";
  const keepingSizeAndTime = "printf new >$d/b; touch -r $d/a $d/b; printf new >$d/é";
  await box.turn([[sh(`for d in ${ends}; do ${keepingSizeAndTime}; done; rm -r d499; ln -sf a d496/c; rm d495/c`)]]);
  const { restored } = await restore(box, 1);
  expect(restored).toEqual(expect.arrayContaining(["d100/b", "d498/b", "d498/é", "d499/a", "d496/c", "d495/c"]));
  expect(treeOf(box.workspace)).toEqual(before);
});
