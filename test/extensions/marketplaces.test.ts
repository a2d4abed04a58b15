// The shapes in which people publish marketplaces.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { createTar } from "nanotar";
import { Box } from "../support/box.ts";
import { skillText } from "../support/extensions.ts";

const CATALOG = ".agents/plugins/marketplace.json";
const MANIFEST = { name: "kit", version: "1.0.0" };
const SKILL = { "skills/tidy/SKILL.md": skillText("tidy") };
const KIT = { ".codex-plugin/plugin.json": MANIFEST, ...SKILL };
const OWN = { source: "url", url: "./" };

const listing = (source, entry = {}, top = {}) => ({
  name: "shop",
  ...top,
  plugins: [{ name: "kit", source, ...entry }],
});
const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, data]) => [join(folder, path), data]));
const textOf = (data) => (typeof data === "string" ? data : JSON.stringify(data));

function write(box, files) {
  for (const [path, data] of Object.entries(files)) box.write(join(box.root, "shop", path), textOf(data));
  return join(box.root, "shop");
}

async function commit(box, files) {
  const shop = write(box, files);
  for (const step of [["init"], ["add", "."], ["commit", "-m", "release"]])
    await Bun.$`git -C ${shop} -c user.name=a -c user.email=a@a.test ${step}`.env(box.env).quiet();
  return shop;
}

/** Resolves to the installed copy, once the model has been told of its skill. */
async function install(box, ...source) {
  await box.run(["plugin", "marketplace", "add", ...source]);
  const { stdout } = await box.run(["plugin", "add", "kit@shop", "--json"]);
  await box.turn();
  expect(box.request.raw).toContain("kit:tidy: ABOUT-tidy");
  return JSON.parse(stdout).installedPath;
}

test.each([
  ["its own folder", { [CATALOG]: listing("./", { description: null, policy: null }), ...KIT }],
  ["its own URL, outside Git", { [CATALOG]: listing({ ...OWN, ref: null }), ...KIT }],
  ["a path in its own URL", { [CATALOG]: listing({ source: "git-subdir", url: ".", path: "a" }), ...under("a", KIT) }],
  [
    "a root for plugins",
    { [CATALOG]: listing("kit", {}, { metadata: { pluginRoot: "./all" } }), ...under("all/kit", KIT) },
  ],
  [
    "Cursor's folder",
    { ".cursor-plugin/marketplace.json": listing("./"), ".cursor-plugin/plugin.json": MANIFEST, ...SKILL },
  ],
  [
    "no manifest",
    { ".claude-plugin/marketplace.json": listing("./", { skills: ["./x/skills/tidy"] }), ...under("x", SKILL) },
  ],
])("a marketplace with %s", async (_, files) => {
  const box = new Box();
  await install(box, write(box, files));
});

test("a checkout that is its own plugin gives only what is committed", async () => {
  const box = new Box();
  await commit(box, { [CATALOG]: listing(OWN), ...KIT });
  expect(box.has(join(await install(box, write(box, { ".env": "SECRET=1" })), ".env"))).toBe(false);
});

test.each([[[]], [["--sparse", ".agents"]]])(
  "a fetched marketplace is its own plugin, given %j, and upgrades",
  async (flags) => {
    const box = new Box();
    await install(box, `file://${await commit(box, { [CATALOG]: listing(OWN), ...KIT })}`, ...flags);
    await commit(box, { ".codex-plugin/plugin.json": { ...MANIFEST, version: "2.0.0" } });
    await box.run(["plugin", "marketplace", "upgrade"]);
    expect((await box.run(["plugin", "list"])).stdout).toContain("2.0.0");
  },
);

test("a plugin on GitHub", async () => {
  const box = new Box();
  const shop = await commit(box, { [CATALOG]: listing({ source: "github", repo: "a/b" }), ...KIT });
  box.write("../home/.gitconfig", `[url "file://${shop}"]\ninsteadOf = https://github.com/a/b.git`);
  await install(box, shop);
});

test("a plugin of the Agent Plugins format brings its server", async () => {
  const box = new Box();
  const files = {
    "plugin.json": { $schema: "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json", ...MANIFEST },
    "mcp.json": { mcpServers: { tool: { type: "stdio", command: "./serve", enabled: false } } },
  };
  const copy = await install(box, write(box, { [CATALOG]: listing("./"), ...files, ...SKILL }));
  const [{ transport }] = JSON.parse((await box.run(["mcp", "list", "--json"])).stdout);
  expect(transport).toMatchObject({ command: "./serve", cwd: copy });
});

test.skipIf(!Bun.which("npm"))("a plugin on npm", async () => {
  const box = new Box();
  const files = under("package", { ...KIT, "package.json": MANIFEST });
  const archive = Bun.gzipSync(createTar(Object.entries(files).map(([name, data]) => ({ name, data: textOf(data) }))));
  const { origin } = new URL(box.model.url);
  const versions = { "1.0.0": { ...MANIFEST, dist: { tarball: `${origin}/kit.tgz` } } };
  box.model.routes = {
    "/kit": { name: "kit", versions, "dist-tags": { latest: "1.0.0" } },
    "/kit.tgz": () => new Response(archive),
  };
  Object.assign(box.env, { PATH: process.env.PATH, npm_config_registry: origin, npm_config_update_notifier: "false" });
  await install(box, write(box, { [CATALOG]: listing({ source: "npm", package: "kit", version: "^1" }) }));
});

test.each([
  [{ source: "url", url: "../" }, "leads outside"],
  [{ source: "npm", package: "kit", version: "file:.." }, "not an npm package"],
  [{ source: "pip", package: "kit" }, "marketplace.json:1: plugin.source.source must be"],
  ["./.agents", "is not a plugin"],
])("the source %j is refused", async (source, why) => {
  const box = new Box();
  await box.run(["plugin", "marketplace", "add", write(box, { [CATALOG]: listing(source) })]);
  expect((await box.run(["plugin", "add", "kit@shop"], { status: 1 })).stderr).toContain(why);
});
