// One line changes near the end of a file of short lines.
import { patch, say } from "../../support/model.ts";
import { trustedBox } from "../../support/screen.ts";
import { chatFigure, execFigure, typical } from "../shared/figures.ts";
import { enter, MB } from "../shared/measure.ts";

const line = (n) => `  export const value${String(n).padStart(8, "0")} = compute(${String(n).padStart(8)});`;

export async function largeFile(megabytes) {
  const box = trustedBox({ model: "gpt-6.1-sol" });
  const lines = Math.floor((megabytes * MB) / (line(0).length + 1));
  box.write("large.ts", Array.from({ length: lines }, (_, n) => `${line(n)}\n`).join(""));
  let at = lines;
  function edit() {
    at -= 10;
    return patch("*** Update File: large.ts", "@@", ` ${line(at - 1)}`, `-${line(at)}`, `+// edited ${at}`);
  }
  async function inExec(call, outcome) {
    const figure = await execFigure(box, ["go"], [[call]]);
    if (!box.outputs[0].includes(outcome)) throw new Error(box.outputs[0]);
    return figure;
  }
  const stray = patch("*** Update File: large.ts", "@@", " no such line", "-nor this", "+never");
  return {
    "A turn with the patch and its diff": await typical(() => inExec(edit(), "Success")),
    "A turn whose patch does not match": await typical(() => inExec(stray, "was not found")),
    "From Enter until the chat shows the diff": await typical(() => {
      box.model.replies = [[edit()], [say("done")]];
      return chatFigure(box, ["-s", "workspace-write"], "context left", (screen) =>
        enter(screen, "go", `edited ${at}`),
      );
    }),
  };
}
