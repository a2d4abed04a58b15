// /ps and /stop: the commands that run in the background, and their ports.
import { openInBrowser } from "../../host/browser.ts";
import type { BackgroundCommand } from "../../protocol/workspace.ts";
import { clean, headline, oneLine, plural, truncate, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import type { Ui } from "../ui.ts";
import { choose } from "../views/menu.ts";

const OUTPUT_LINES = 3;

/** A sandboxed command's ports are closed to the person until they choose one. */
async function offerPorts(ui: Ui, running: BackgroundCommand[]): Promise<void> {
  const choices = running.flatMap(({ id, command, ports }) =>
    ports.map((port) => ({ label: `Port ${port}`, description: oneLine(command), value: { id, port } })),
  );
  const chosen = choices.length > 0 && (await choose(ui, { title: "Open in your browser", choices }));
  if (!chosen) return;
  const { url } = await ui.agent.request("thread/backgroundTerminals/openPort", { threadId: ui.thread.id, ...chosen });
  const mayBeElsewhere = /^wss?:/.test(ui.servers.remote?.name ?? "");
  ui.notice(`${url} is open${mayBeElsewhere ? " on the server's machine" : ""} until the command ends.`);
  if (!mayBeElsewhere) openInBrowser(url, process);
}

export async function listCommands(ui: Ui): Promise<void> {
  const running = await ui.agent.request("thread/backgroundTerminals/list", { threadId: ui.thread.id });
  if (running.length === 0) return ui.notice("No commands are running.");
  ui.print((width) => [
    headline("Running", "(/stop ends them)"),
    ...running.flatMap(({ command, output, ports }) => {
      const tail = output
        .split(/[\r\n]+/)
        .filter(Boolean)
        .slice(-OUTPUT_LINES);
      return [
        ...wrapAfter(style.dim("  $ "), oneLine(command), width),
        ...(ports.length > 0
          ? wrapAfter("    ", `Listening on ${ports.length > 1 ? "ports" : "port"} ${ports.join(", ")}`, width)
          : []),
        ...tail.map((line) => style.dim(truncate(`    ${clean(line)}`, width))),
      ];
    }),
  ]);
  await offerPorts(ui, running);
}

export async function stopCommands(ui: Ui): Promise<void> {
  const threadId = ui.thread.id;
  const { length } = await ui.agent.request("thread/backgroundTerminals/list", { threadId });
  await ui.agent.request("thread/backgroundTerminals/clean", { threadId });
  ui.notice(length > 0 ? `Stopped ${plural(length, "command")}.` : "No commands are running.");
}
