// /subagents: a sub-agent's transcript, which follows its work.
import { UserError } from "../../host/errors.ts";
import type { SubAgentItem } from "../../protocol/items.ts";
import { strokeOf } from "../keys/stroke.ts";
import { drawInDetail } from "../transcript/cells.ts";
import { renderOptionsFor } from "../transcript/entries.ts";
import type { Ui } from "../ui.ts";
import { choose } from "../views/menu.ts";
import { showPager } from "../views/pager.ts";

const REFRESH_MS = 500;
const STATES = { started: "working", interacted: "working", interrupted: "stopped", completed: "finished" };
const STEPS: Record<string, number> = { left: -1, "alt-left": -1, right: 1, "alt-right": 1 };

function latestOfEach(ui: Ui): SubAgentItem[] {
  const items = ui.transcript.items().filter((item) => item.type === "subAgentActivity");
  return [...new Map(items.map((item) => [item.agentThreadId, item])).values()];
}

/** Resolves to the offset of the next sub-agent to show, or to 0 when the person closes the pager. */
async function watch(ui: Ui, { agentThreadId, agentPath }: SubAgentItem): Promise<number> {
  const query = { thread: { idOrName: agentThreadId }, includeTurns: true };
  const read = async () => (await ui.agent.request("thread/read", query)).turns.flatMap((turn) => turn.items);
  let items = await read();
  let step = 0;
  const timer = setInterval(async () => {
    items = await read().catch(() => items);
    ui.redraw();
  }, REFRESH_MS);
  await showPager(ui, {
    title: agentPath,
    version: () => items.length,
    startAtEnd: true,
    hints: () => [["←/→", "other sub-agents"]],
    rows: (width) => drawInDetail(items, { ...renderOptionsFor(ui, ui.thread, width), raw: false }),
    onKey(data, close) {
      step = STEPS[strokeOf(data) ?? ""] ?? 0;
      if (step) close();
      return step !== 0;
    },
  });
  clearInterval(timer);
  return step;
}

export async function subagents(ui: Ui): Promise<void> {
  const agents = latestOfEach(ui);
  if (agents.length === 0) throw new UserError("This thread has no sub-agents. Ask the model to delegate a task.");
  const choices = agents.map((agent) => ({ label: agent.agentPath, description: STATES[agent.kind], value: agent }));
  let shown = await choose(ui, { title: "Watch which sub-agent?", choices });
  while (shown) {
    const step = await watch(ui, shown);
    shown = step ? agents.at((agents.indexOf(shown) + step) % agents.length) : undefined;
  }
}
