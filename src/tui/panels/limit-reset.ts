// Offers to go on once a plan's limit has reset. Nothing is sent unless the person accepts, and leaves the wait open.
import type { Session } from "../chat/session.ts";
import { textInput } from "../input.ts";
import { timeOfReset } from "../status/limits.ts";
import type { Ui } from "../ui.ts";
import { menu } from "../views/menu.ts";
import type { Panels } from "./panels.ts";

/** The service's clock may be behind this machine's. */
const MARGIN_MS = 5000;
/** The time is read again and again, because a timer stands still while the machine sleeps. */
const POLL_MS = 1000;

/** `resetsAt` is in seconds since 1970. */
export async function offerToWait(ui: Ui, panels: Panels, session: Session, resetsAt: number): Promise<void> {
  const threadId = session.thread.id;
  const when = timeOfReset(resetsAt);
  const choices = [
    { label: "Yes, wait and go on", description: "Leave codEx open", value: true },
    { label: "No", description: "/model can choose another provider", value: false },
  ];
  const title = `Your plan's limit resets ${when}. Go on then?`;
  const overtaken = new AbortController();
  const reset = new AbortController();
  let isAccepted = false;
  const timer = setInterval(() => {
    if (session.busy) overtaken.abort();
    else if (isAccepted && Date.now() >= resetsAt * 1000 + MARGIN_MS) reset.abort();
  }, POLL_MS);
  try {
    isAccepted = (await panels.ask(threadId, menu(ui, { title, choices }), overtaken.signal)) ?? false;
    if (!isAccepted) return;
    const waiting = { title: `Waiting until ${when}`, choices: [{ label: "Stop waiting", value: true }] };
    await panels.ask(threadId, menu(ui, waiting), AbortSignal.any([overtaken.signal, reset.signal]));
    if (reset.signal.aborted) session.submit(textInput("The usage limit has reset. Go on from where you stopped."));
  } finally {
    clearInterval(timer);
  }
}
