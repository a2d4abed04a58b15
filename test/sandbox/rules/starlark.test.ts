// The language of .rules files. The samples hold programs, and the `repr(x)` that Codex 0.177.4 gives for each.
import { expect, test } from "bun:test";
import fc from "fast-check";
import { UserError } from "../../../src/host/errors.ts";
import { parseRules } from "../../../src/sandbox/rules/parse.ts";
import { Box } from "../../support/box.ts";
import { sh } from "../../support/model.ts";
import { holds, unlessRefused } from "../../support/property.ts";
import samples from "./starlark-samples.json";

function prefixesOf(source) {
  const rules = { prefixes: [], hostExecutables: new Map(), network: [] };
  parseRules(source, "x.rules", rules);
  return rules.prefixes;
}

const showing = (source) => prefixesOf(`${source}\nprefix_rule(["a"], justification = repr(x))`)[0].justification;

test.each(samples)("%s", (source, value) => {
  expect(showing(source)).toBe(value);
});

test("a rule that a function makes in a loop stops a command", async () => {
  const box = new Box();
  const source = `\ufeffdef forbid(*words, **more):
\t"""Forbids a prefix."""

  # A comment may stand anywhere.
\tprefix_rule(list(words), "forbidden", **more)
for tool, why in {"touch": "files", "mkdir": "folders"}.items():
    forbid(tool, justification = f"It makes {why}", match = ["%s a" % tool])`;
  box.write(`${box.codexHome}/rules/default.rules`, source.replaceAll("\n", "\r\n"));
  await box.turn([[sh("mkdir made")]]);
  expect([box.has("made"), box.outputs[0]]).toEqual([false, expect.stringContaining("It makes folders")]);
});

test("a rule keeps the list as it was", () => {
  expect(prefixesOf('v = ["a"]\nprefix_rule([v])\nv.append("b")')[0].pattern).toEqual([["a"]]);
});

test.each(
  [
    ["def f(p):\n  prefix_rule(p)\n\nf([])", "2: pattern must not be, or hold, an empty list (called from line 4)"],
    ['x = [\n  "a",\n  nope,\n]', "3: nope is not defined"],
    ['x = """\n"""\ny = f"{nope}"', "3: nope is not defined"],
    ["if True:\n    x = 1\n  y = 2", "3: the indentation matches no block"],
    ["if True:\n  x = 1\n    y = 2", "3: the indentation matches no block"],
    ["for x in []:\npass", "2: an indented block must follow"],
    ["\nwhile True: pass", '2: unexpected "while"'],
    ["break", '1: unexpected "break"'],
    ["return", '1: unexpected "return"'],
    ['fail("no", 1)', "1: fail: no 1"],
    ['"a".constructor', "1: a string has no method named constructor"],
    ["def f(): f()\nf()", "1: calls, expressions or values are nested over 500 deep"],
    ["x = []; x.append(x); str(x)", "1: calls, expressions or values are nested"],
    [`x = ${"-".repeat(50_000)}1`, "1: calls, expressions or values are nested"],
    [`x = "a"${".upper()".repeat(50_000)}`, "1: calls, expressions or values are nested"],
    ["x = range(1 << 40)", "1: the file takes over 5000000 steps"],
    ['x = "a" * (1 << 40)', "1: the file takes over"],
    ['x = "a" * 100000; x.replace("a", x)', "1: the file takes over"],
    ["r = range(9999)\nfor a in r:\n  for b in r: pass", "3: the file takes over"],
    ["x = 2\nfor _ in range(99): x *= x", "2: an int is over 256 bits"],
  ].map(([source, fault]) => [fault, source]),
)("the fault is told: %s", (fault, source) => {
  expect(() => prefixesOf(source)).toThrow(`x.rules:${fault}`);
});

test("any sample with a token changed runs, or gives a clear error", () => {
  const pieces = samples.map(([source]) => source.match(/"[^"]*"|\w+|\s+|./g));
  const stray = fc.constantFrom(...new Set(pieces.flat()), "", "1e999", "(1 << 200)", "-1", '""', "None");
  const property = fc.property(fc.constantFrom(...pieces), fc.nat(), stray, (tokens, at, token) => {
    unlessRefused(UserError, () => showing(tokens.with(at % tokens.length, token).join("")));
  });
  holds(property, 3000);
});
