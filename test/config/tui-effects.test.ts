// What each key of [tui] does to the chat, where no test of its subject shows that already.
import { effects } from "../support/effects.ts";
import { say } from "../support/model.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const onScreen = (look) => async (box) => look(await Screen.open(box));
/** The key that follows is drawn only after everything before it has had its effect. */
const afterTurn = (look, before = () => {}) =>
  onScreen(async (screen) => {
    before(screen);
    await screen.turn("go", [say("alpha **beta**")]);
    await screen.type("next");
    return look(screen);
  });
const buffer = onScreen((screen) => screen.emulator.buffer.active.type);
const notified = ({ output }) => output.includes("\x1b]9;codEx");
const lookAway = (screen) => screen.write("\x1b[O");
const OSC9 = { config: 'tui.notification_method = "osc9"' };

const copiesDragged = afterTurn(async (screen) => {
  const row = screen.text.split("\n").findIndex((line) => line.includes("alpha")) + 1;
  screen.write(`\x1b[<0;3;${row}M\x1b[<32;7;${row}M\x1b[<0;7;${row}m`);
  await screen.type("later");
  return screen.output.includes("\x1b]52;");
});

const draftAfterKeys = onScreen(async (screen) => {
  await screen.press("i");
  await screen.type("typed");
  return screen.text.match(/\w*typed/)[0];
});

const submitsBurst = onScreen(async (screen) => {
  screen.write("one line\rthe next");
  await screen.see("the next");
  return !/one line\n +the next/.test(screen.text);
});

const movesWhileWorking = onScreen(async (screen) => {
  screen.box.model.replies = [{ stallAfter: 1 }];
  await screen.send("go");
  await screen.see("to interrupt");
  return /[\u2800-\u28ff]/.test(screen.output);
});

async function pickerShowsFolder(box) {
  await box.turn([], { prompt: "STORED" });
  const screen = new Screen(box, { args: ["resume", "--include-non-interactive"] });
  await screen.see("STORED");
  return /STORED.*\n.*my project/.test(screen.text);
}

async function firstQuestion(box, args = []) {
  const screen = new Screen(box, { args });
  await screen.see(/context left|Try new model|another folder/);
  return screen.text.match(/Try new model|another folder/)?.[0];
}

async function resumeElsewhere(box) {
  box.write("sub/file", "");
  await box.turn([], { args: ["-C", "sub"] });
  return firstQuestion(box, ["resume", "--last", "--all", "--include-non-interactive"]);
}

effects(
  [
    ['tui.alternate_screen = "never"', buffer, "alternate", "normal"],
    ["tui.fullscreen_transcript = false", buffer, "alternate", "normal"],
    ["tui.raw_output_mode = true", afterTurn(({ text }) => text.includes("**beta**")), false, true],
    ["tui.show_tooltips = false", onScreen(({ text }) => text.includes("Tip")), true, false],
    ["tui.animations = false", movesWhileWorking, true, false],
    [
      "tui.status_line_use_colors = false",
      onScreen((screen) => screen.cellAt("test-model ·").isFgDefault()),
      false,
      true,
    ],
    ['tui.copy_on_select = "never"', copiesDragged, true, false],
    ["tui.notifications = false", afterTurn(notified, lookAway), true, false, OSC9],
    ['tui.notifications = ["approval-requested"]', afterTurn(notified, lookAway), true, false, OSC9],
    ['tui.notification_condition = "always"', afterTurn(notified), false, true, OSC9],
    ["tui.vim_mode_default = true", draftAfterKeys, "ityped", "typed"],
    ["tui.disable_paste_burst = true", submitsBurst, false, true],
    ["disable_paste_burst = true", submitsBurst, false, true],
    ['tui.session_picker_view = "comfortable"', pickerShowsFolder, false, true],
    ['tui.resume_cwd = "session"', resumeElsewhere, "another folder", undefined],
    [
      'notice.model_migrations."gpt-5.5" = "gpt-6-sol"',
      firstQuestion,
      "Try new model",
      undefined,
      { model: "gpt-5.5" },
    ],
  ],
  { makeBox: trustedBox },
);
