// Jobs of the chat, each from the key until the screen shows the result.
import { say } from "../../support/model.ts";
import { inChat } from "../shared/beside.ts";
import { enter, shown, timed } from "../shared/measure.ts";
import { writeSources } from "../shared/source-tree.ts";
import { changedRepository, code, times } from "./inputs.ts";

/** Codex shows its first screen before it takes keys. */
const settled = (box, then) => inChat(box, (screen) => Bun.sleep(1500).then(() => then(screen)));

function reply(box, text) {
  box.model.replies = [[say(`${text}\n\nThat is all.`)]];
  return settled(box, (screen) => enter(screen, "go", "That is all."));
}

export const CHAT_JOBS = {
  diff: {
    unit: "files",
    sizes: [2, 500],
    prepare: changedRepository,
    measure: async (box) => ({ "`/diff`": await settled(box, (screen) => enter(screen, "/diff", "thing ")) }),
  },
  mention: {
    unit: "files",
    sizes: [500, 50_000],
    prepare: (box, files) => writeSources(box, files, () => ""),
    measure: async (box) => ({
      "Finding a file with `@`": await settled(box, (screen) =>
        timed(() => screen.paste("@f123") ?? shown(screen, "f123.ts")),
      ),
    }),
  },
  paste: {
    unit: "lines",
    sizes: [100, 15_000],
    measure: async (box, lines) => ({
      "A paste": await settled(box, (screen) => timed(() => screen.paste(code(lines)) ?? shown(screen, /\[Pasted/))),
    }),
  },
  shell: {
    unit: "lines",
    sizes: [10, 100_000],
    measure: async (box, lines) => ({
      "A command after `!`": await settled(box, (screen) => {
        screen.paste(`!seq -f '%.0f.' ${lines}`);
        return Bun.sleep(300).then(() => timed(() => screen.write("\r") && shown(screen, `${lines}.`)));
      }),
    }),
  },
  markdown: {
    unit: "rows",
    sizes: [10, 300],
    measure: async (box, rows) => ({
      "Showing a table": await reply(
        box,
        `| a | b |\n|---|---|\n${times(rows, (n) => `| **${n}** | some \`text\` |`).join("\n")}`,
      ),
      "Showing nested lists": await reply(box, times(rows, (n) => `${"  ".repeat(n % 4)}- Point **${n}**`).join("\n")),
      "Showing a block of code": await reply(box, `\`\`\`ts\n${code(rows)}\`\`\``),
    }),
  },
};
