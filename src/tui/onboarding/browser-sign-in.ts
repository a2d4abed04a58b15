// Waits while the person signs in on a web page. Leaving the screen cancels the sign-in.
import type { StartedSignIn } from "../../protocol/account.ts";
import { typedText } from "../keys/stroke.ts";
import { clean, hints, wrap } from "../text.ts";
import { style } from "../theme.ts";
import type { Screen, ViewFactory } from "../ui.ts";

type Waiting = Extract<StartedSignIn, { loginId: string }>;

function instructions(screen: Screen, started: Waiting): ViewFactory<never> {
  const url = clean(started.type === "chatgpt" ? started.authUrl : started.verificationUrl);
  const title = started.type === "chatgpt" ? "Finish signing in in your browser" : "On any device, open this page";
  const after =
    started.type === "chatgpt"
      ? ["If the browser is on another machine, go back and use a device code."]
      : ["Enter this code within 15 minutes, and give it to nobody else:", style.bold(clean(started.userCode))];
  let isCopied = false;
  return (close) => ({
    handleInput(data) {
      if (screen.keymap.action("list", data) === "cancel") close();
      if (typedText(data) !== "c") return;
      isCopied = true;
      void screen.copyToClipboard(url);
    },
    render(width) {
      const keys = hints(
        ["c", isCopied ? "copied" : "copy the address"],
        [screen.keymap.label("list", "cancel"), "back"],
      );
      // Each row of a long address links to all of it. Nothing is indented, so that a selection holds no spaces.
      const address = wrap(url, width).map((row) => `\x1b]8;;${url}\x07${row}\x1b]8;;\x07`);
      const heading = wrap(style.bold(title), width);
      return ["", ...heading, "", ...address, "", ...after.flatMap((row) => wrap(row, width)), "", keys];
    },
  });
}

/** Resolves to false if the person backed out. */
export async function waitForBrowserSignIn(screen: Screen, started: Waiting): Promise<boolean> {
  const { loginId } = started;
  const ended = new AbortController();
  const done = screen.agent.request("account/login/wait", { loginId });
  done.finally(() => ended.abort()).catch(() => {});
  await screen.show(instructions(screen, started), ended.signal);
  if (ended.signal.aborted) return done.then(() => true);
  await screen.agent.request("account/login/cancel", { loginId });
  return done.then(
    () => true,
    () => false,
  );
}
