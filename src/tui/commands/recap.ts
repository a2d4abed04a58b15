// /recap, and the recap that waits for a person who has been away.
import { clean, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import type { Ui } from "../ui.ts";

const AWAY_MS = 30 * 60_000;
const LEAST_TURNS = 3;
const LEAST_NEW_TURNS = 2;

const turnsIn = (ui: Ui): number => ui.transcript.items().filter(({ type }) => type === "userMessage").length;

/** A recap is dropped if the person has gone on in the meantime, since it would no longer be true. */
async function showRecap(ui: Ui): Promise<void> {
  const threadId = ui.thread.id;
  const turns = turnsIn(ui);
  const { summary, nextAction } = await ui.agent.request("thread/recap", { threadId });
  if (ui.thread.id !== threadId || turnsIn(ui) !== turns) return;
  ui.recappedTurns.set(threadId, turns);
  ui.print((width) => [
    ...wrapAfter(`  ${style.dim("↳")} ${style.bold("Recap:")} `, clean(summary), width),
    ...(nextAction ? wrapAfter(`    ${style.bold("Next:")}  `, clean(nextAction), width) : []),
  ]);
}

export function recap(ui: Ui): Promise<void> {
  ui.flash("writing a recap…");
  return showRecap(ui);
}

export class AutoRecap {
  private timer: Timer | undefined;

  /** `unfocusedSince` tells when the terminal lost the focus, or gives undefined while it has it. */
  constructor(
    private readonly ui: Ui,
    private readonly unfocusedSince: () => number | undefined,
  ) {}

  /** Starts the wait afresh, as the end of each turn does. */
  restart(milliseconds = AWAY_MS): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.recapIfAway(), milliseconds).unref();
  }

  private recapIfAway(): void {
    const { ui } = this;
    const turns = turnsIn(ui);
    const newTurns = turns - (ui.recappedTurns.get(ui.thread.id) ?? 0);
    if (!ui.settings.auto_recap || ui.busy || turns < LEAST_TURNS || newTurns < LEAST_NEW_TURNS) return;
    const away = Date.now() - (this.unfocusedSince() ?? Date.now());
    if (away < AWAY_MS) this.restart(AWAY_MS - away);
    // Nobody asked for this recap, so a failure to get it is not reported.
    else showRecap(ui).catch(() => {});
  }
}
