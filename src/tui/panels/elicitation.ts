// Shows an MCP server's question. The server is always named, and a web page opens only if the person agrees.

import { openInBrowser } from "../../host/browser.ts";
import type { ElicitationAnswer } from "../../protocol/mcp.ts";
import type { ElicitationRequest } from "../../protocol/questions.ts";
import { clean, wrap } from "../text.ts";
import type { Screen } from "../ui.ts";
import { type Choice, choose, menu } from "../views/menu.ts";
import type { RequestTarget } from "./agent-requests.ts";
import { Form } from "./form.ts";

type Action = ElicitationAnswer["action"];

/** A list of the fields with their answers, from which to change one or send them all. */
async function fillIn(screen: Screen, form: Form, title: string, withdrawn: AbortSignal): Promise<ElicitationAnswer> {
  const names = Object.keys(form.fields);
  for (let unasked = form.missing; ; ) {
    for (const name of unasked) if (!(await form.edit(name))) break;
    const { content, missing } = form;
    const fields = names.map((name) => ({
      value: [name],
      label: form.fields[name]?.title ?? name,
      description: content[name]?.toString() ?? (missing.includes(name) ? "(required)" : "(none)"),
    }));
    const choices = [{ value: missing, label: missing.length > 0 ? "Answer the rest" : "Send" }, ...fields];
    const chosen = await choose(screen, { title, choices, cancelLabel: "send nothing" }, withdrawn);
    if (!chosen) return { action: "cancel" };
    if (chosen.length === 0) return { action: "accept", content };
    unasked = chosen;
  }
}

export async function elicit(
  { screen, panels, session }: RequestTarget,
  request: ElicitationRequest,
  withdrawn: AbortSignal,
): Promise<ElicitationAnswer> {
  const { threadId, serverName, message } = request;
  const { properties = {}, required = [] } = request.mode === "form" ? request.requestedSchema : {};
  const hasFields = Object.keys(properties).length > 0;
  const choices: Choice<Action>[] = [
    { value: "accept", label: request.mode === "url" ? "Open the page" : hasFields ? "Fill in its form" : "Yes" },
    { value: "decline", label: "No" },
  ];
  const text = clean(request.mode === "url" ? `${request.url}\n\n${message}` : message);
  const body = (width: number, room: number) => wrap(text, width).slice(0, room);
  const view = menu(screen, { title: `The MCP server ${serverName} asks`, body, choices, cancelLabel: "dismiss" });
  screen.notify("approval-requested", message);
  const action = await panels.ask(threadId, view, withdrawn);
  if (action !== "accept") return { action: action ?? "cancel" };
  if (request.mode === "url") {
    session.notice(`Go on at ${request.url}`, "info");
    openInBrowser(request.url, process);
    return { action };
  }
  if (!hasFields) return { action, content: {} };
  return fillIn(screen, new Form(screen, properties, required, withdrawn), `Your answers for ${serverName}`, withdrawn);
}
