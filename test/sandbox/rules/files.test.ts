import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { UserError } from "../../../src/host/errors.ts";
import { allowPrefix, loadRules } from "../../../src/sandbox/rules/files.ts";
import { parseRules } from "../../../src/sandbox/rules/parse.ts";
import { runStarlark } from "../../../src/sandbox/rules/starlark/interpreter.ts";
import { scratchFolder } from "../../support/box.ts";
import { holds, textWith, unlessRefused } from "../../support/property.ts";

function parse(source) {
  const rules = { prefixes: [], hostExecutables: new Map(), network: [] };
  parseRules(source, "x.rules", rules);
  return rules;
}

const rulesIn = (home, requiredRules = []) =>
  loadRules({ ruleFolders: [join(home, "absent"), join(home, "rules")], requiredRules });

test("reads each kind of rule", () => {
  const source = String.raw`"""Rules
for git."""
GIT = ['git']; VERBS = ["push", "pu" + "ll",]  # a "comment"
prefix_rule(
    GIT + [VERBS],  # why
    "prompt",
    match = ["git 'push' a", ["/usr/bin/git", "pull"]], not_match = ["git log"],
    justification = ("\x41\u00e9\t\d" + r"\n#"),
)
host_executable(name = "git", paths = ["/usr/bin/git"])
network_rule(host = "Example.com.:443", protocol = "https", decision = "deny")
network_rule("[::1]:80", "https_connect", "allow")`;
  expect(parse(source)).toEqual({
    prefixes: [{ pattern: [["git"], ["push", "pull"]], decision: "prompt", justification: "Aé\t\\d\\n#" }],
    hostExecutables: new Map([["git", ["/usr/bin/git"]]]),
    network: [
      { host: "example.com", protocol: "https", decision: "forbidden" },
      { host: "::1", protocol: "https", decision: "allow" },
    ],
  });
});

test.each([
  ['load("other.rules", "x")', "cannot load another"],
  ['print("a")', "print is not defined"],
  ['prefix_rule(["a"], decision={}.get("a"))', "decision must be one of"],
  ['prefix_rule(["a" "b"])', 'unexpected "b"'],
  ['prefix_rule(["a]', "not closed"],
  ['prefix_rule(["a"]\n', "ends in the middle"],
  ["prefix_rule([])", "empty list"],
  ['prefix_rule("a")', "pattern must be a list"],
  ['prefix_rule([[["a"]]])', "only strings"],
  ['prefix_rule(["a"], decision="deny")', "allow, prompt, forbidden"],
  ['prefix_rule(["a"], decison="forbidden")', "no parameter named decison"],
  ['prefix_rule(["a"], pattern=["b"])', "given twice"],
  ['prefix_rule(["a"], match=["b"])', '"b" does not match'],
  ['prefix_rule(["a"], not_match=["a b"])', '"a b" matches'],
  ['host_executable("a", ["/bin/b"])', "ends in /a"],
  ['network_rule("a", "gopher", "allow")', "protocol must be"],
  ['network_rule("*.a.com", "http", "allow")', "wildcard"],
  ['x = "a" + ["b"]', "does not work on string and list"],
  [`x = ["a"]${"; x = x + x".repeat(40)}`, "steps"],
  [`x = ["a"]${"; x = [x, x]".repeat(40)}; prefix_rule(x)`, "steps"],
  [`x = ${"[".repeat(1000)}`, "nested"],
])("rejects %j with its line", (source, problem) => {
  expect(() => parse(`# first\n\n${source}`)).toThrow(new RegExp(`^x.rules:3: .*${RegExp.escape(problem)}`));
});

test("loads each .rules file as editors save it, then the required rules", async () => {
  const home = scratchFolder();
  fs.mkdirSync(join(home, "rules"));
  fs.writeFileSync(join(home, "rules/a.rules"), '\ufeffprefix_rule(\r\n\t["a"],\r\n)\r\n\r\n');
  fs.writeFileSync(join(home, "rules/a.rules.bak"), "nonsense");
  const required = { pattern: [["b"]], decision: "forbidden" };
  expect((await rulesIn(home, [required])).prefixes).toEqual([{ pattern: [["a"]], decision: "allow" }, required]);
});

test("always-allow appends once, and keeps what was there", async () => {
  const home = scratchFolder();
  const file = join(home, "rules/default.rules");
  fs.mkdirSync(join(home, "rules"));
  fs.writeFileSync(file, "# caf\xe9\r\n# open", "latin1");
  await Promise.all([allowPrefix(home, ["git", "log"]), allowPrefix(home, ["git", "log"])]);
  expect(fs.readFileSync(file, "latin1")).toBe(
    '# caf\xe9\r\n# open\r\nprefix_rule(pattern=["git", "log"], decision="allow")\r\n',
  );
});

test("any words that are always allowed read back as exactly those words", async () => {
  const unit = fc.oneof(fc.string({ unit: "binary", maxLength: 2 }), fc.constantFrom(...`"'\\\n\r\0#]),u0`));
  const property = fc.asyncProperty(fc.array(fc.string({ unit }), { minLength: 1 }), async (words) => {
    const home = scratchFolder();
    await allowPrefix(home, words);
    expect((await rulesIn(home)).prefixes).toEqual([{ pattern: words.map((word) => [word]), decision: "allow" }]);
  });
  await holds(property, 50);
});

test("a damaged file gives its rule or an error with a line, and is never skipped", () => {
  const source = 'x = ["a", "b"]\nprefix_rule(pattern = [x, "c"], decision = "forbidden")\n';
  const property = fc.property(
    fc.nat(source.length),
    fc.nat(2),
    fc.constantFrom("", ...`"'()[],=+\\\n;f1`),
    (at, cut, text) => {
      try {
        expect(parse(source.slice(0, at) + text + source.slice(at + cut)).prefixes).toMatchObject([
          { decision: "forbidden" },
        ]);
      } catch (error) {
        expect(error).toBeInstanceOf(UserError);
        expect(error.message).toMatch(/^x\.rules:[123]: /);
      }
    },
  );
  holds(property, 1000);
});

test("an escape can name a character of the last plane", () => {
  expect(parse(String.raw`prefix_rule(["\U0010ffff"])`).prefixes[0].pattern).toEqual([["\u{10ffff}"]]);
});

test("a comment ends at a lone carriage return, and does not swallow the rules", () => {
  expect(parse('# mine\rprefix_rule(["a"])\r').prefixes).toHaveLength(1);
});

test("any expression has the value that it was built to have", () => {
  const escaped = (text) => text.replace(/["'\\]/g, "\\$&");
  const spellings = [
    (text) => JSON.stringify(text),
    (text) => `'${escaped(text).replaceAll("\n", "\\n")}'`,
    (text) => `"""${escaped(text)}"""`,
    (text) => `"${[...text].map((each) => `\\U${each.codePointAt(0).toString(16).padStart(8, "0")}`).join("\\\n")}"`,
  ];
  const gap = fc.constantFrom("", " ", "\n", ' # "note\n', "\\\n");
  const sum = (term) => fc.tuple(term, gap, term).map(([a, gap, b]) => [`(${a[0]}${gap}+${b[0]})`, a[1].concat(b[1])]);
  const literal = fc
    .tuple(textWith([..."\"'\\\n#[(r\u{10ffff}"]), fc.constantFrom(...spellings))
    .map(([text, spell]) => [spell(text), text]);
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, literal, sum(literal), tie("list"), sum(tie("list"))),
    list: fc
      .tuple(fc.array(tie("value"), { maxLength: 3 }), gap)
      .map(([items, gap]) => [`[${items.map(([text]) => `${text},${gap}`).join("")}]`, items.map(([, each]) => each)]),
  }));
  const property = fc.property(value, fc.constantFrom("\n", "\r\n"), ([text, meant], ending) => {
    const args = [];
    const f = ["value key", (given) => void args.push(...given)];
    runStarlark(`x = ${text}\nf(x, key = ${text})`.replaceAll("\n", ending), "x.rules", { f });
    expect(args).toEqual([meant, meant]);
  });
  holds(property, 200);
});

test("any text gives rules or a clear error", () => {
  const pieces = [
    ..."()[],=+;#'\"\\\nx",
    'prefix_rule(["a"]',
    "match=",
    '"\\U0011ffff"',
    '"\\777"',
    "x=[]\n",
    '"""',
    "r",
  ];
  holds(
    fc.property(textWith(pieces), (source) => void unlessRefused(UserError, () => parse(source))),
    1000,
  );
});
