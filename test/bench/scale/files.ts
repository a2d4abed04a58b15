// The list that `@` opens in the chat, over a tree of empty files.
import { trustedBox } from "../../support/screen.ts";
import { chatFigure, typical } from "../shared/figures.ts";
import { median, repeated, shown, timed } from "../shared/measure.ts";
import { writeSources } from "../shared/source-tree.ts";

const DIGITS = "12345";

export async function manyFiles(files) {
  const box = trustedBox();
  writeSources(box, files, () => "");
  const firstResults = (screen) => timed(() => screen.paste("@f") ?? shown(screen, " f0.ts"));
  /** Each digit brings another file to the top. */
  async function furtherKeys(screen) {
    await firstResults(screen);
    const times = await repeated(DIGITS.length, async (n) => {
      await Bun.sleep(100);
      return timed(() => screen.write(DIGITS[n]) && shown(screen, `› f${DIGITS.slice(0, n + 1)}.ts`));
    });
    return median(times);
  }
  return {
    "The first search": await typical(() => chatFigure(box, [], "context left", firstResults)),
    "Each further key": await typical(() => chatFigure(box, [], "context left", furtherKeys)),
  };
}
