// Jobs of `codex exec` and the other commands.

import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { stdioServer } from "../../support/mcp.ts";
import { js, say } from "../../support/model.ts";
import { spawn, team, wait } from "../../support/team.ts";
import { command, eachOf, patchCall, waits } from "../shared/beside.ts";
import { repeated, timed } from "../shared/measure.ts";
import { sourcePath, writeSources } from "../shared/source-tree.ts";
import { addConfig, changedRepository, code, times } from "./inputs.ts";

const firstRequest = async (box) => (await waits(box, []))[0];
const oneCall = async (box, call) => (await waits(box, [command("true"), call]))[2];

/** A square of noisy gradients, which compresses about as a photograph does. */
function png(side) {
  const chunk = (type, data) => {
    const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
    bytes.writeUInt32BE(data.length);
    bytes.writeUInt32BE(Bun.hash.crc32(bytes.subarray(4, -4)), bytes.length - 4);
    return bytes;
  };
  const header = Buffer.from([0, 0, side >> 8, side, 0, 0, side >> 8, side, 8, 2, 0, 0, 0]);
  const width = side * 3 + 1;
  const rows = new Uint8Array(side * width).map((_, at) => at % width && ((at % width) >> 5) + Math.random() * 3);
  const chunks = [chunk("IHDR", header), chunk("IDAT", deflateSync(rows)), chunk("IEND", Buffer.alloc(0))];
  return Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), ...chunks]);
}

const COMMANDS = ["--help", "completion bash", "features list", "mcp list", "sandbox true", "debug models"];

export const EXEC_JOBS = {
  commands: {
    async measure(box) {
      const time = (n) => timed(() => box.run(COMMANDS[n].split(" ")));
      return Object.fromEntries(
        (await repeated(COMMANDS.length, time)).map((it, n) => [`\`codex ${COMMANDS[n]}\``, it]),
      );
    },
  },
  skills: {
    unit: "skills",
    sizes: [5, 500],
    prepare(box, skills) {
      for (let n = 0; n < skills; n++)
        box.write(`.agents/skills/s${n}/SKILL.md`, `---\nname: s${n}\ndescription: Does job ${n}.\n---\n${code(40)}`);
    },
    measure: async (box) => ({ "The first request, with skills": await firstRequest(box) }),
  },
  rules: {
    unit: "rules",
    sizes: [10, 2000],
    prepare(box, rules) {
      const lines = times(rules, (n) => `prefix_rule(pattern=["tool${n}", "run"], decision="allow")\n`);
      box.write(join(box.codexHome, "rules/default.rules"), lines.join(""));
    },
    measure: async (box) => ({ "A turn with a command, under rules": await timed(() => waits(box, [command("ls")])) }),
  },
  hooks: {
    prepare(box) {
      const entry = [{ hooks: [{ type: "command", command: "cat >/dev/null" }] }];
      box.write(
        join(box.codexHome, "hooks.json"),
        JSON.stringify({ hooks: { PreToolUse: entry, PostToolUse: entry } }),
      );
      box.flags = ["-s", "workspace-write", "--dangerously-bypass-hook-trust"];
    },
    measure: async (box) => ({ "Each command, between two hooks": await eachOf(box, () => command("true")) }),
  },
  mcp: {
    unit: "tools",
    sizes: [20, 1000],
    prepare: (box, tools) =>
      addConfig(
        box,
        stdioServer("many", [join(import.meta.dir, "../scale/mcp-server.ts"), `${tools}`], "required = true"),
      ),
    measure: async (box) => ({
      "The first request, with an MCP server": await firstRequest(box),
      "Each MCP call": await eachOf(box, () => js("text(await tools.mcp__many__lookup_7({}))")),
    }),
  },
  prompt: {
    unit: "lines",
    sizes: [100, 15_000],
    measure: async (box, lines) => ({
      "A turn with a piped prompt": await timed(() => box.turn([], { prompt: "-", stdin: code(lines) })),
      "A turn with a long reply, as JSON": await timed(() => box.turn([[say(code(lines))]], { args: ["--json"] })),
    }),
  },
  image: {
    unit: "pixels wide",
    sizes: [500, 3000],
    prepare: (box, side) => box.write("shot.png", png(side)),
    measure: async (box) => ({
      "A turn with an image": await timed(() => box.turn([], { args: ["--image=shot.png"] })),
    }),
  },
  largeFile: {
    unit: "lines",
    sizes: [1000, 200_000],
    async measure(box, lines) {
      box.write("large.ts", `${code(lines)}last\n`);
      return {
        "A patch to a large file": await oneCall(
          box,
          patchCall(["*** Update File: large.ts", "@@", "-last", "+edited"]),
        ),
      };
    },
  },
  manyFiles: {
    unit: "files",
    sizes: [10, 200],
    async measure(box, files) {
      writeSources(box, files, () => `${code(100)}last\n`);
      const lines = times(files, (n) => [`*** Update File: ${sourcePath(n)}`, "@@", "-last", "+edited"]).flat();
      return {
        "A patch to many files": await oneCall(box, patchCall(lines)),
        "A command that edits many files": await oneCall(box, command("sed -i s/compute/derive/ p*/*/*.ts")),
      };
    },
  },
  script: {
    unit: "objects",
    sizes: [1000, 300_000],
    async measure(box, objects) {
      const rows = `Array.from({ length: ${objects} }, (_, n) => ({ id: (n * 7919) % 100003, name: "row " + n }))`;
      const script = `text(JSON.parse(JSON.stringify(${rows})).sort((a, b) => a.id - b.id)[1].name)`;
      return { "A script that parses and sorts": await oneCall(box, js(script)) };
    },
  },
  parallel: {
    async measure(box) {
      const script = `await Promise.all(Array.from({ length: 20 }, () => tools.exec_command({ cmd: "ls" })))`;
      return { "Twenty commands at once": await oneCall(box, js(script)) };
    },
  },
  agents: {
    async measure(box) {
      const replies = team(box, [[spawn("a"), spawn("b"), spawn("c")], [wait]]);
      return { "A turn with three sub-agents": await timed(() => box.turn(replies)) };
    },
  },
  review: {
    unit: "files",
    sizes: [5, 1000],
    prepare: changedRepository,
    measure: async (box) => ({ "`codex review`": await timed(() => box.run(["review", "--uncommitted"])) }),
  },
};
