import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { restricts } from "../../../src/sandbox/rules/match.ts";
import { plainCommands } from "../../../src/sandbox/rules/plain.ts";
import { visibleCommands } from "../../../src/sandbox/rules/visible.ts";
import { scratchFolder } from "../../support/box.ts";

const RULE = { pattern: [["ship"], ["it"]], decision: "forbidden" };
const isSeen = async (script) => (await visibleCommands(script, ["ship"])).some((words) => restricts(RULE, words));

/** Asks bash itself, with a `ship` that only leaves a mark. */
function reallyRuns(script) {
  const folder = scratchFolder();
  fs.writeFileSync(join(folder, "ship"), '#!/bin/sh\n[ "$1" = it ] && : >shipped\n', { mode: 0o755 });
  Bun.spawnSync(["bash", "-c", `${script}\nwait`], { cwd: folder, env: { PATH: `${folder}:/usr/bin:/bin` } });
  return fs.existsSync(join(folder, "shipped"));
}

const RUNS = [
  ...[
    "ship it 2>/dev/null",
    "ship >log it",
    ">log ship it",
    "true && ship 2>&1 it | cat",
    "! ship >log it",
    "ship <<E it\nE",
  ],
  ...["A=1 ship it", "ship it &", "(ship it)", "{ ship it; }", "./ship it *", "f() { ship it; }; f", "time ship it"],
  ...["for a in 1; do ship it; done", "if ship it; then :; fi", "case a in a) ship it;; esac", "[[ -n $(ship it) ]]"],
  ...['echo "$(ship it)"', "echo `ship it`", "echo `echo \\`ship it\\``", "cat <(ship it)", "export A=$(ship it)"],
  ...[`echo \${a:-\`ship it\`}`, "cat <<E\n`ship it`\nE", "cat <<-E\n\t$(ship it)\n\tE", "cat <<E | ship it\nE"],
  ...["s'h'\"ip\" i\\t >log", "true >log\n\\ship it", "sh\\\nip it >log", "ship \\\n it >log", "$'\\x73hip' it"],
  ...["{ship,it}", "ship {it,now}", "echo \\ #; ship it", "# note\\\nship it", "echo é😀 >log; ship it", "ship it\n)("],
  ...[
    "env -u B A='1 2' ship it",
    "env -S 'ship it'",
    "command ship it",
    "exec -a x ship it",
    "nohup nice -n 1 ship it",
  ],
  ...["timeout -s INT 9 ship it", "echo a | xargs -n 1 -I{} ship it {}", "find ship -exec ship it {} \\;"],
  ...["bash -c 'ship it'", "bash -o pipefail -ec \"sh -c 'ship it >log'\"", "sh -c 'A=1 ship it'", "eval 'ship' it"],
  ...[
    "trap 'ship it' EXIT",
    "bash <<'E'\nship it\nE",
    "sh <<< 'ship it'",
    "echo ship it | sh",
    "printf 'true\\nship it' | sh",
  ],
];

const MENTIONS = [
  ...[
    "echo ship it",
    "echo 'a; ship it' >log",
    "echo '$(ship it)' >log",
    "true # ship it",
    "ship its >log",
    "ship >it",
  ],
  ...[
    "cat <<'E' >notes\nship it\n`ship it` $(ship it)\nE",
    "cat <<E\nship it\nE",
    "command -v ship it",
    "env echo ship it",
  ],
  ...["timeout 9 echo ship it", "bash -c 'echo ship it'", 'echo "\\$(ship it)" >log', "for a in ship it; do :; done"],
];

test.each([...RUNS.map((script) => [script, true]), ...MENTIONS.map((script) => [script, false])])(
  "agrees with bash on %j",
  async (script, runs) => {
    expect({ seen: await isSeen(script), runs: reallyRuns(script) }).toEqual({ seen: runs, runs });
  },
);

test("sees through sudo", async () => {
  expect(await isSeen("sudo -Eu root --group wheel -- ship it")).toBe(true);
  expect(await isSeen("sudo -E echo ship it")).toBe(false);
});

test("bash reads a plain script as the same words", () => {
  const pieces = [..."ab =~^:#$*'\"\\\n\t\r{,}é", "'a b'", '"$a"', "\\\n", "\\ ", "''", "a", "b", " ", " "];
  const scripts = fc
    .sample(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 7 }), { seed: 5, numRuns: 4000 })
    .map((text) => `show ${text} end`)
    .filter((script) => plainCommands(script)?.length === 1);
  expect(scripts.length).toBeGreaterThan(500);
  const stdin = Buffer.from(`show() { printf '<%s>' show "$@"; printf '\\0'; }\n${scripts.join("\n")}`);
  const printed = Bun.spawnSync(["bash"], { stdin, cwd: scratchFolder() }).stdout.toString().split("\0");
  expect(printed.slice(0, -1)).toEqual(scripts.map((script) => `<${plainCommands(script)[0].join("><")}>`));
});
