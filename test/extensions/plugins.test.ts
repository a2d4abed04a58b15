import { expect, test } from "bun:test";
import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Box } from "../support/box.ts";
import { publish, UNTRUSTED_TOO } from "../support/extensions.ts";
import { sh } from "../support/model.ts";

const CATALOG = ".agents/plugins/marketplace.json";
const plugin = (box, words, status = 0) => box.run(["plugin", ...words.split(" ")], { status });
const versions = (box) => readdirSync(join(box.codexHome, "plugins/cache/shop/kit"));

/** Commits the marketplace, and returns its URL. */
async function release(box, ...details) {
  const shop = publish(box, ...details);
  const git = (...args) => Bun.$`git -C ${shop} -c user.name=a -c user.email=a@a.test ${args}`.env(box.env).quiet();
  for (const step of [["init"], ["add", "."], ["commit", "-m", "release"], ["tag", `v${details[0]}`]])
    await git(...step);
  return `file://${shop}`;
}

test("a plugin brings its skills, commands and hooks, and leaves config.toml as it was", async () => {
  const box = new Box({ config: '# mine\n[plugins."other@shop"]\nenabled = false' });
  const before = box.read(join(box.codexHome, "config.toml"));
  await plugin(box, `marketplace add ${publish(box)}`);
  expect((await plugin(box, "list")).stdout).toBe(
    "kit@shop    not installed  1.0.0  A kit\nother@shop  not installed\n",
  );
  const { installedPath } = JSON.parse((await plugin(box, "add kit -m shop --json")).stdout);
  await box.turn([], { prompt: "$kit:source-command-ship", args: UNTRUSTED_TOO });
  for (const text of ["kit:tidy: TIDY-1.0.0", "SHIP-IT", `IN ${installedPath}`])
    expect(box.request.raw).toContain(text);
  await plugin(box, "remove kit@shop");
  await plugin(box, "marketplace remove shop");
  expect(box.read(join(box.codexHome, "config.toml")).trim()).toBe(before.trim());
  expect([box.has(installedPath), box.has(join(box.codexHome, "plugins/data/kit-shop/ran"))]).toEqual([false, true]);
});

test("the token of a plugin's server is withheld from the model's commands", async () => {
  const box = new Box();
  const web = { url: "http://127.0.0.1/", enabled: false, bearer_token_env_var: "WEB" };
  await plugin(
    box,
    `marketplace add ${publish(box, "1.0.0", { "kit/.mcp.json": JSON.stringify({ mcpServers: { web } }) })}`,
  );
  await plugin(box, "add kit@shop");
  await box.turn([[sh("echo [$WEB] [$OTHER]")]], { env: { ...box.env, WEB: "hush", OTHER: "open" } });
  expect(box.outputs[0]).toContain("[] [open]");
});

test("an upgrade refreshes installed copies, and a broken release changes nothing", async () => {
  const box = new Box();
  await plugin(box, `marketplace add ${await release(box, "1.9.0")} --sparse .agents --sparse kit`);
  await plugin(box, "add kit@shop");
  await release(box, "1.10.0");
  await plugin(box, "marketplace upgrade");
  expect(versions(box)).toEqual(["1.10.0"]);
  await release(box, "2.0.0", { [CATALOG]: "{" });
  expect((await plugin(box, "marketplace upgrade shop", 1)).stderr).toContain("not valid JSON");
  await plugin(box, "add kit@shop");
  expect(versions(box)).toEqual(["1.10.0"]);
});

test("the home folder's marketplace needs no configuration, and can pin a plugin in Git", async () => {
  const box = new Box();
  const url = await release(box, "1.0.0");
  await release(box, "2.0.0");
  const source = { source: "git-subdir", url, path: "kit", ref: "v1.0.0" };
  box.write(join(box.home, CATALOG), JSON.stringify({ name: "shop", plugins: [{ name: "kit", source }] }));
  await plugin(box, "add kit@shop");
  expect(versions(box)).toEqual(["1.0.0"]);
});

test("no name, version or path leads out of its folder, and the other entries still load", async () => {
  const box = new Box();
  const plugins = [
    { name: "../up", source: "./kit" },
    { name: "out", source: "../home" },
    { name: "kit", source: "./kit" },
  ];
  await plugin(box, `marketplace add ${publish(box, "../../x", { [CATALOG]: { name: "shop", plugins } })}`);
  const { stdout, stderr } = await plugin(box, "list");
  expect(stdout).toBe("kit@shop  not installed\n");
  expect(stderr).toMatch(/json:1: plugin.name must be letters.*\n.*the path \.\.\/home leads outside/);
  expect((await plugin(box, "add kit@shop", 1)).stderr).toContain("plugin.json:1: version must be");
  expect((await plugin(box, "remove ..@..", 1)).stderr).toContain("does not name a plugin");
});

test("a plugin's link makes no skill of a private file, and opens no folder to commands", async () => {
  const box = new Box();
  const secret = box.write(join(box.codexHome, "private/notes"), "HIDDEN");
  const shop = publish(box);
  symlinkSync(secret, join(shop, "kit/commands/leak.md"));
  await plugin(box, `marketplace add ${shop}`);
  await plugin(box, "add kit@shop");
  const { stderr } = await box.turn([[sh(`cat ${secret}`)]], { prompt: "$kit:source-command-leak" });
  expect(box.request.raw).not.toContain("HIDDEN");
  expect(box.request.raw).toContain("kit:tidy");
  expect(stderr).toContain("leak.md leads outside");
});

test("a plugin that cannot be refreshed is named, and holds back no other", async () => {
  const box = new Box();
  const manifest = "bad/.codex-plugin/plugin.json";
  const plugins = ["bad", "kit"].map((name) => ({ name, source: `./${name}` }));
  const catalog = { [CATALOG]: { name: "shop", plugins } };
  await plugin(box, `marketplace add ${await release(box, "1.0.0", { ...catalog, [manifest]: {} })}`);
  for (const { name } of plugins) await plugin(box, `add ${name}@shop`);
  await release(box, "2.0.0", { ...catalog, [manifest]: "{" });
  expect((await plugin(box, "marketplace upgrade", 1)).stderr).toContain(`${manifest}:1 is not valid JSON`);
  expect(versions(box)).toEqual(["2.0.0"]);
});

test("a catalogue that is a link to a device is refused unread", async () => {
  const box = new Box();
  const shop = publish(box);
  rmSync(join(shop, CATALOG));
  symlinkSync("/dev/null", join(shop, CATALOG));
  expect((await plugin(box, `marketplace add ${shop}`, 1)).stderr).toContain(
    "marketplace.json: it is not a regular file",
  );
});
