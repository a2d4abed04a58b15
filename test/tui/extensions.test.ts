import { expect, test } from "bun:test";
import { group, publish, writeHooks, writeSkill } from "../support/extensions.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const open = (box) => Screen.open(box, { args: ["-c", "tui.show_tooltips=false"] });

test("$ and @ offer skills, and /skills turns one off", async () => {
  const box = trustedBox();
  for (const name of ["review-it", "ship-it"]) writeSkill(box, name);
  const screen = await open(box);
  await screen.type("$");
  await screen.see("ABOUT-ship-it");
  expect(screen.snapshot).toMatchSnapshot();
  await screen.press("tab");
  await screen.type("and @shi");
  await screen.see("› $ship-it");
  await screen.press("tab");
  await screen.turn("in $HOME");
  expect(box.request.raw.match(/STEPS-[\w-]+/g)).toEqual(["STEPS-review-it", "STEPS-ship-it"]);

  await screen.send("/skills");
  await screen.see("4 of 4 are on");
  await screen.press("5");
  await screen.see("Which skills are on");
  await screen.press(" ", "enter");
  await screen.see("The skills are saved");
  await box.turn();
  expect(box.request.raw.match(/ABOUT-[\w-]+/g)).toEqual(["ABOUT-ship-it"]);
});

test("/hooks shows a hook's command, and trusting it makes it run", async () => {
  const box = trustedBox();
  writeHooks(box, { UserPromptSubmit: group("echo FROM-HOOK") });
  const screen = await open(box);
  await screen.see("will not run");
  await screen.send("/hooks");
  await screen.see("UserPromptSubmit (not trusted)");
  await screen.press("enter");
  await screen.see("Trust it");
  expect(screen.text).toMatch(/^ {2}echo FROM-HOOK/m);
  await screen.press("2");
  await screen.see("UserPromptSubmit (on)");
  await screen.press("esc");
  await screen.turn("go");
  expect(box.request.raw).toContain("FROM-HOOK");
});

test("/plugins adds a marketplace and installs from it", async () => {
  const box = trustedBox();
  const screen = await open(box);
  await screen.send("/plugins");
  await screen.see("Upgrade Git marketplaces");
  await screen.press("1");
  await screen.see("owner/repo");
  await screen.send(publish(box));
  await screen.see("not installed · 1.0.0");
  expect(screen.snapshot).toMatchSnapshot();
  await screen.press("1");
  await screen.see("Install it");
  await screen.press("1");
  await screen.see("on · 1.0.0");
  await screen.press("esc");
  await screen.turn("go");
  expect(box.request.raw).toContain("TIDY-1.0.0");
});
