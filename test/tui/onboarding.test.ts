import { expect, test } from "bun:test";
import { Box } from "../support/box.ts";
import { storeThread } from "../support/rollouts.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const configOf = (box) => box.read(`${box.codexHome}/config.toml`);

test("the first run signs in, asks for trust and offers the newer model, each once", async () => {
  const box = new Box();
  box.write(`${box.codexHome}/config.toml`, `# mine\nmodel = "gpt-5.5"\nopenai_base_url = "${box.model.url}"\n`);
  const screen = new Screen(box);
  await screen.see("Welcome to codEx");
  expect(screen.snapshot).toMatchSnapshot();
  for (const [key, next] of [
    ["two words", "not an API key"],
    ["sk-secret", "Trust and continue"],
  ]) {
    await screen.press("3");
    await screen.see("Paste your");
    screen.paste(key);
    await screen.see("•••");
    await screen.press("enter");
    await screen.see(next);
  }
  expect(screen.snapshot).toMatchSnapshot();
  await screen.press("enter");
  await screen.see("Try new model");
  expect(screen.snapshot).toMatchSnapshot();
  await screen.press("2");
  await screen.see("context left");
  await screen.turn("hello");
  expect([box.request.headers.authorization, box.request.body.model]).toEqual(["Bearer sk-secret", "gpt-5.5"]);
  expect(screen.output).not.toContain("sk-secret");
  expect(configOf(box)).toStartWith("# mine\n");

  await (await Screen.open(box)).send("/logout");
  await screen.waitFor(() => !box.has(`${box.codexHome}/auth.json`), "the sign-in to go");
});

test("refusing trust quits and saves nothing", async () => {
  const box = new Box();
  const before = configOf(box);
  const screen = new Screen(box, { args: ["do it"] });
  await screen.see("Trust and continue");
  await screen.press("2");
  await screen.child.exited;
  expect([configOf(box), box.model.requests]).toEqual([before, []]);
});

function boxWithThreads() {
  const box = trustedBox();
  storeThread(box, 1, "fix the parser", { git: { branch: "main" } });
  storeThread(box, 2, "join \x1b]2;PLANTED\x07 tables");
  storeThread(box, 3, "elsewhere", { cwd: box.home });
  return box;
}

const steady = (screen) =>
  screen.snapshot.replace(/(\d+[dhm] ago|now) +/g, "<age>     ").replace(/\d{4}-\d\d-\d\d/g, "<date>");

test("the picker searches, expands, previews, archives and resumes", async () => {
  const box = boxWithThreads();
  const screen = new Screen(box, { args: ["resume"] });
  await screen.see("fix the parser");
  await screen.press("down", "ctrl-e");
  await screen.see("branch");
  expect(steady(screen)).toMatchSnapshot();
  expect(screen.title).not.toContain("PLANTED");
  await screen.press("ctrl-t");
  await screen.see("Done: fix the parser");
  await screen.press("q", "ctrl-a");
  await screen.gone("fix the parser");
  await screen.press("tab", "right");
  await screen.see("fix the parser");
  await screen.press("j");
  await screen.see("No threads");
  await screen.press("backspace");
  await screen.see("fix the parser");
  await screen.press("enter");
  await screen.see("Done: fix the parser");
  await screen.turn("more");
  expect(
    box.has(
      `${box.codexHome}/sessions/2026/01/01/rollout-2026-01-01T00-01-00-01900000-0000-7000-8000-000000000001.jsonl`,
    ),
  ).toBe(true);
});

test("forking another folder's thread asks where to go on, and sends the prompt", async () => {
  const box = boxWithThreads();
  const screen = new Screen(box, { args: ["fork", "--last", "--all", "go on"] });
  await screen.see("Where it began");
  expect(screen.snapshot).toMatchSnapshot();
  await screen.press("enter");
  await screen.see("Worked for");
  expect(box.request.raw).toContain(`<cwd>${box.home}</cwd>`);
});

test("an unknown thread is an error", async () => {
  const screen = new Screen(trustedBox(), { args: ["resume", "nothing"] });
  expect(await screen.child.exited).toBe(1);
  await screen.see('No stored thread has the id or name "nothing"');
});
