import { expect, test } from "bun:test";
import { TestFrontEnd } from "../support/agent.ts";
import { ServerClient } from "../support/app-server.ts";
import { ChatGptBox } from "../support/chatgpt.ts";
import { PNG } from "../support/images.ts";
import { call, httpError, js, outputsIn, sh } from "../support/model.ts";
import { Screen } from "../support/screen.ts";

const GENERATIONS = "/backend-api/codex/images/generations";
const EDITS = "/backend-api/codex/images/edits";
const image_url = `data:image/png;base64,${PNG.toBase64()}`;
const imagegen = (input, more) => call("imagegen", { prompt: "a cat", ...input }, { namespace: "image_gen", ...more });
const saved = (box) =>
  [...new Bun.Glob("**/*.png").scanSync({ cwd: box.codexHome, absolute: true })].filter((path) =>
    path.includes("generated_images"),
  );

function imageBox(options) {
  const box = new ChatGptBox(options).signIn();
  for (const path of [GENERATIONS, EDITS]) box.model.routes[path] = { data: [{ b64_json: PNG.toBase64() }] };
  return box;
}

test("an image is saved, shown to the model, named by exec, and can be copied into the project", async () => {
  const box = imageBox();
  const copy = (body) => [sh(`cp ${outputsIn(body)[0].match(/\S+\.png/)[0]} cat.png`)];
  const { stderr } = await box.turn([[imagegen({}, { call_id: "call_cat" })], copy]);
  expect(box.model.requestsTo(GENERATIONS).map(({ body }) => body)).toEqual([
    { prompt: "a cat", background: "opaque", model: "gpt-image-2", quality: "auto", size: "auto" },
  ]);
  expect(saved(box)).toEqual([`${box.codexHome}/generated_images/${box.request.headers["thread-id"]}/call_cat.png`]);
  expect(stderr).toContain(`generated ${saved(box)[0]}`);
  expect(box.request.raw).toContain(image_url);
  expect(box.read("cat.png", null)).toEqual(PNG);
});

test("commands can read an image in its project, and in no other", async () => {
  const box = imageBox();
  await box.turn([[imagegen()]]);
  const count = sh(`cat ${box.outputs[0].match(/\S+\.png/g).join(" ")} 2>/dev/null | wc -c`);
  await box.turn([[count]]);
  expect(box.outputs[0]).toEndWith(`\n${PNG.length}\n`);
  box.write("other/file", "");
  await box.turn([[count]], { args: ["-C", "other"] });
  expect(box.outputs[0]).toEndWith("\n0\n");
});

test("an edit takes files, or the conversation's latest images", async () => {
  const box = imageBox();
  box.write("in.png", PNG);
  await box.turn([
    [imagegen({ referenced_image_paths: ["in.png"], transparent_background: true }, { call_id: "../../odd" })],
    [imagegen({ num_last_images_to_include: 1 })],
  ]);
  expect(box.model.requestsTo(EDITS).map(({ body }) => body)).toMatchObject([
    { images: [{ image_url }], background: "transparent" },
    { images: [{ image_url }], background: "opaque" },
  ]);
  expect(saved(box)).toEqual(Array(2).fill(expect.stringMatching(/generated_images\/[\w-]+\/[\w-]+\.png$/)));
});

test("a script shows it with generatedImage", async () => {
  const box = imageBox({ model: "gpt-6.3-astra" });
  await box.turn([[js('generatedImage(await tools.image_gen__imagegen({ prompt: "a cat" }))')]]);
  expect(box.request.raw).toContain(image_url);
  expect(box.outputs[0]).toContain(saved(box)[0]);
});

test("bad input is explained, and sends nothing", async () => {
  const box = imageBox();
  box.write("in.png", PNG);
  const cases = [
    [{ prompt: " " }, "is empty"],
    [{ referenced_image_paths: ["missing.png"] }, "no such file"],
    [{ referenced_image_paths: ["in.png", box.write(`${box.codexHome}/hidden.png`, PNG)] }, "forbids reading"],
    [{ referenced_image_paths: Array(6).fill("in.png") }, "at most 5"],
    [{ referenced_image_paths: ["in.png"], num_last_images_to_include: 1 }, "not both"],
    [{ num_last_images_to_include: 2 }, "holds 0"],
  ];
  await box.turn([cases.map(([input]) => imagegen(input))]);
  expect(box.outputs).toEqual(cases.map(([, words]) => expect.stringContaining(words)));
  expect([GENERATIONS, EDITS].flatMap((path) => box.model.requestsTo(path))).toEqual([]);
});

test("a bad reply is explained, and saves nothing", async () => {
  const box = imageBox();
  const replies = [httpError(400, { message: "Refused" }), { data: [] }, { data: [{ b64_json: "bm90IGFuIGltYWdl" }] }];
  box.model.routes[GENERATIONS] = () => replies.shift();
  const { stderr } = await box.turn(replies.map(() => [imagegen()]));
  expect(box.outputs).toEqual(
    ["Refused", "unexpected reply", "no usable image"].map((words) => expect.stringContaining(words)),
  );
  expect([saved(box), stderr.match(/image generation failed/g).length]).toEqual([[], 3]);
});

test("an image that cannot be saved still reaches the model", async () => {
  const box = imageBox();
  box.write(`${box.codexHome}/generated_images`, "a file");
  expect((await box.turn([[imagegen()]])).stderr).toContain("Cannot write");
  expect(box.request.raw).toContain(image_url);
});

test("the server reads back the item that was reported", async () => {
  const box = imageBox();
  const ui = await new TestFrontEnd(box).open();
  await ui.turn([[imagegen()]]);
  await ui.agent.close();
  const items = ui.events.flatMap(({ item }) => (item?.type === "imageGeneration" ? [item] : []));
  expect(items).toMatchObject([
    { status: "in_progress", revisedPrompt: "a cat" },
    { status: "completed", result: PNG.toBase64(), savedPath: saved(box)[0] },
  ]);
  const client = await ServerClient.onStdio(box).greet();
  const { thread } = await client.request("thread/read", { threadId: ui.thread.id, includeTurns: true });
  expect(thread.turns[0].items.find(({ type }) => type === "imageGeneration")).toMatchObject(items[1]);
});

test("it is offered only with a plan, and can be switched off", async () => {
  const box = imageBox();
  await box.turn();
  await box.turn([], { args: ["-c", "features.image_generation=false"] });
  await box.turn([], { env: { ...box.env, CODEX_API_KEY: "sk-key" } });
  expect(box.model.requests.map(({ raw }) => raw.includes("imagegen"))).toEqual([true, false, false]);
});

test("the chat shows the work, and then the file", async () => {
  const box = imageBox();
  box.configure({ config: `projects."${box.workspace}".trust_level = "trusted"`, model: "gpt-6.3-astra" });
  const { promise, resolve } = Promise.withResolvers();
  box.model.routes[GENERATIONS] = () => promise;
  box.model.replies = [[js('await tools.image_gen__imagegen({ prompt: "a cat" })')]];
  const screen = new Screen(box, { args: ["go"] });
  await screen.see("Generating an image a cat");
  resolve({ data: [{ b64_json: PNG.toBase64() }] });
  await screen.see(/Generated\s+\/\S+/);
});
