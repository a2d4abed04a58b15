// A thread that really ran, with snapshots on and a patch in each turn.
import { ServerClient } from "../../support/app-server.ts";
import { patch, say } from "../../support/model.ts";
import { trustedBox } from "../../support/screen.ts";
import { chatFigure, execFigure, typical } from "../shared/figures.ts";
import { enter, median, repeated, shown, timed } from "../shared/measure.ts";
import { peakOf } from "../shared/processes.ts";
import { writeSources } from "../shared/source-tree.ts";

const LATE_TURNS = 15;

export async function longThread(turns) {
  const box = trustedBox({ model: "gpt-6.1-sol" });
  writeSources(box, 200);
  box.write("counter.txt", "0\n");
  const client = await ServerClient.onStdio(box).greet();
  const threadId = (await client.request("thread/start", { sandbox: "workspace-write" })).thread.id;
  const times = await repeated(turns, (n) => {
    const edit = patch("*** Update File: counter.txt", `-${n}`, `+${n + 1}`);
    Object.assign(box.model, { requests: [], replies: [[edit], [say(`The counter is **now** at ${n + 1}.`)]] });
    const ended = new Promise((onTurnEnd) => Object.assign(client, { onTurnEnd }));
    return timed(() => Promise.all([client.begin(threadId, `Raise the counter from ${n}.`), ended]));
  });
  if (box.read("counter.txt") !== `${turns}\n`) throw new Error("A turn lost its edit.");
  const late = { time: median(times.slice(-LATE_TURNS)), peak: peakOf(client.child.pid) };
  client.child.stdin.end();
  await client.child.exited;

  const inChat = (then) => typical(() => chatFigure(box, ["resume", threadId], `now at ${turns}.`, then));
  return {
    "One of the last turns": late,
    "Resuming in the chat": await inChat(),
    "The list of `/rewind`": await inChat(async (screen) => {
      const menu = await enter(screen, "/rewind", "Files only");
      await Bun.sleep(30);
      return menu + (await timed(() => screen.write("\r") && shown(screen, `message ${turns} of`)));
    }),
    "Resuming in `exec`, with a turn": await typical(() => execFigure(box, ["resume", threadId, "again"])),
  };
}
