import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { Box } from "../support/box.ts";
import { PNG } from "../support/images.ts";
import { call, textOf } from "../support/model.ts";

const promptIn = (box) => textOf(box.request.body.input.at(-1).content);

test("stdin is the prompt, or joins it", async () => {
  const box = new Box();
  await box.run(["exec"], { stdin: "\ufefffrom the pipe" });
  expect(promptIn(box)).toBe("from the pipe");
  await box.run(["exec", "explain"], { stdin: "a log\n" });
  expect(promptIn(box)).toBe("explain\n\n<stdin>\na log\n</stdin>");
});

test("an open stdin is waited for aloud", async () => {
  const child = new Box().start(["exec", "go"], { stdin: "pipe" });
  const { value } = await child.stderr.getReader().read();
  expect(Buffer.from(value).toString()).toContain("Waiting for stdin");
  child.stdin.end();
  expect(await child.exited).toBe(0);
});

test("endless stdin is refused", async () => {
  const { stderr } = await new Box().run(["exec"], { status: 1, stdio: [Bun.file("/dev/zero"), "pipe", "pipe"] });
  expect(stderr).toContain("over 4 MB");
});

test("an output schema saved by Notepad reaches the model", async () => {
  const box = new Box();
  await box.turn([], { args: ["--output-schema", box.write("schema.json", '\ufeff{\r\n"type": "object"\r\n}\r\n')] });
  expect(box.request.body.text.format).toMatchObject({ type: "json_schema", strict: true, schema: { type: "object" } });
});

test("a large image is scaled down, and a broken one never enters the history", async () => {
  const box = new Box();
  box.write("wide.png", await new Bun.Image(PNG).resize(4096, 8).png().bytes());
  box.write("cut.png", PNG.subarray(0, 45));
  await box.turn([[call("view_image", { path: "cut.png" })], [call("view_image", { path: "wide.png" })]]);
  expect(box.outputs[0]).toContain("Cannot use");
  const [{ image_url }] = box.request.body.input.at(-1).output;
  const image = new Bun.Image(Buffer.from(image_url.split(",")[1], "base64"));
  expect(await image.metadata()).toEqual({ width: 2048, height: 4, format: "png" });
});

test.each([
  [["exec", " "], "The prompt is empty"],
  [["exec", "-i", "absent.png", "go"], "absent.png as an image: there is no such file"],
  [["exec", "-i", "bad.json", "go"], "bad.json as an image"],
  [["exec", "--output-schema", "bad.json", "go"], "bad.json:1 is not valid JSON"],
  [["exec", "-o", "no/such/folder", "go"], "Cannot save the answer"],
  [["exec", "-C", "absent", "go"], "absent"],
  [["exec", "-c", "model_provider=nope", "go"], "moonshot, zai, scripted"],
  [["exec", "resume", "--last", "go"], "There is no stored thread"],
  [["exec", "resume", "typo", "go"], 'id or name "typo"'],
])("%j fails before anything is sent or stored", async (args, message) => {
  const box = new Box();
  box.write("bad.json", "{");
  expect((await box.run(args, { status: 1 })).stderr).toContain(message);
  expect([box.model.requests, box.has(`${box.codexHome}/sessions`)]).toEqual([[], false]);
});

test("outside Git, exec needs to be told", async () => {
  const box = new Box();
  rmSync(box.path(".git"), { recursive: true });
  expect((await box.turn([], { status: 1 })).stderr).toContain("--skip-git-repo-check");
  await box.turn([], { args: ["--skip-git-repo-check"] });
});

test("--remote before exec names the server, and nothing runs here in its place", async () => {
  const box = new Box();
  const { stderr } = await box.run(["--remote", "unix://", "exec", "go"], { status: 1 });
  expect(stderr).toContain("Cannot connect to unix://");
  expect(box.model.requests).toEqual([]);
});
