import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { restricts } from "../../../src/sandbox/rules/match.ts";
import { plainCommands } from "../../../src/sandbox/rules/plain.ts";
import { visibleCommands } from "../../../src/sandbox/rules/visible.ts";
import { scratchFolder } from "../../support/box.ts";
import { cleanUp } from "../../support/cleanup.ts";
import { holds } from "../../support/property.ts";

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
  ...[">log >log ship >log it", 'nice -n 1 >log bash <<< "ship it"', 'echo "ship i\\\\t" | bash'],
  ...["{ echo `echo \\`ship it\\` # note`\n}", "time case a in a) bash -c 'echo \"ship it\" | bash'\n;; esac"],
  ...['! A=1 >"$PWD/log" ship it', "time -p f() { bash <<< 'ship it'\n}; f"],
  "find . -name -exec -o -name ship -exec ship it {} \\;",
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
  const script = fc
    .string({ unit: fc.constantFrom(...pieces), maxLength: 7 })
    .map((text) => `show ${text} end`)
    .filter((text) => plainCommands(text)?.length === 1);
  const cwd = scratchFolder();
  const property = fc.property(fc.array(script, { minLength: 1, maxLength: 200, size: "max" }), (scripts) => {
    const stdin = Buffer.from(`show() { printf '<%s>' show "$@"; printf '\\0'; }\n${scripts.join("\n")}`);
    const printed = Bun.spawnSync(["bash"], { stdin, cwd }).stdout.toString().split("\0");
    expect(printed.slice(0, -1)).toEqual(scripts.map((script) => `<${plainCommands(script)[0].join("><")}>`));
  });
  holds(property, 10);
});

test("however a command is wrapped, it is seen if bash runs it", async () => {
  const single = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const double = (text) => `"${text.replace(/["\\$`]/g, "\\$&")}"`;
  const wrappers = [
    ...["env A=1", "nice -n 1", "timeout 9", "command", "time", "time -p", "!", "A=1", ">log", '2>"$PWD/a b"'].map(
      (w) => (s) => `${w} ${s}`,
    ),
    ...[">log", "2>&1", "| cat", "&& true", "# note"].map((tail) => (s) => `${s} ${tail}`),
    ...[single, double].flatMap((quote) => [
      (s) => `bash -c ${quote(s)}`,
      (s) => `eval ${quote(s)}`,
      (s) => `echo ${quote(s)} | bash`,
      (s) => `bash <<< ${quote(s)}`,
      (s) => `find ship -exec sh -c ${quote(s)} \\;`,
    ]),
    (s) => `( ${s}\n)`,
    (s) => `f() { ${s}\n}; f`,
    (s) => `A=$( ${s}\n)`,
    (s) => `while ${s}\ndo break; done`,
    (s) => `{ ${s}\n}`,
    (s) => `echo "$( ${s}\n)"`,
    (s) => `cat <( ${s}\n)`,
    (s) => `echo \`${s.replace(/[\\`$]/g, "\\$&")}\``,
    (s) => `if true; then ${s}\nfi`,
    (s) => `case a in a) ${s}\n;; esac`,
    (s) => `bash <<'E${s.length}'\n${s}\nE${s.length}\n`,
    (s) => `cat <<E${s.length}\n$( ${s}\n)\nE${s.length}\n`,
  ];
  const script = fc
    .tuple(
      fc.constantFrom("ship it", "s'h'ip \"it\"", "./ship i\\t", "ship >log it"),
      fc.array(fc.constantFrom(...wrappers), { minLength: 1, maxLength: 4 }),
    )
    .map(([command, chosen]) => chosen.reduce((inner, wrap) => wrap(inner), command));
  const property = fc.asyncProperty(script, async (text) => (await isSeen(text)) || !reallyRuns(text));
  await holds(property.afterEach(cleanUp), 200);
});
