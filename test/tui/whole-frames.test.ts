// The tests' terminal, on which every other test of the chat relies.
import { expect, test } from "bun:test";
import { Screen, trustedBox } from "../support/screen.ts";

test("a frame is not seen until it is whole, however its bytes arrive", async () => {
  const script = String.raw`stty -echo; printf 'READY\033[?20'; read _; printf '26hHALF'; read _; printf ' WHOLE\033[?2026l'; read _`;
  const screen = new Screen(trustedBox(), { command: ["sh", "-c", script] });
  await screen.see("READY");
  await screen.press("enter");
  await screen.waitFor(() => screen.output.includes("HALF"), "the first half");
  await new Promise((resolve) => screen.emulator.write("", resolve));
  expect(screen.text.trim()).toBe("READY");
  await screen.press("enter");
  await screen.see("READYHALF WHOLE");
});
