// Scripts for a root thread and its sub-agents, whose requests arrive in any order.
import { call, say } from "./model.ts";

export const v2 = (name, input) => call(name, input, { namespace: "collaboration" });
export const spawn = (task_name, more) => v2("spawn_agent", { task_name, message: `TASK-${task_name}`, ...more });
export const wait = v2("wait_agent");
export const stall = { items: [], stallAfter: 1 };

const isChild = (request) => "x-openai-subagent" in request.headers;

/** Replies that give the root one script, and all the others a second. */
export function team(box, root, children = []) {
  const route = (body) => {
    const script = isChild(box.model.requests.find((request) => request.body === body)) ? children : root;
    const reply = script.shift() ?? [say(script === root ? "done" : "child done")];
    return typeof reply === "function" ? reply(body) : reply;
  };
  return Array(40).fill(route);
}

export const childRequests = (box) => box.model.requests.filter(isChild);
export const rootRequest = (box) => box.model.requests.findLast((request) => !isChild(request));
