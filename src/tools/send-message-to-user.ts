// Lets the model tell the person something in the middle of its work.
import * as v from "valibot";
import { jsonResult } from "./outcome.ts";
import { described, jsonTool, type Tool } from "./tool.ts";

export const sendMessageToUserTool: Tool = jsonTool({
  name: "send_message_to_user_async",
  isDirect: true,
  description:
    "Tells the user something that cannot wait for your final answer, such as an obstacle, or the answer to what they have just asked. You go on working; any reply comes as a message.",
  parameters: { message: described(v.string(), "A few sentences at most.") },
  async run({ message: text }, { itemId: id, report }) {
    report({ type: "item/completed", item: { type: "agentMessage", id, text, phase: "commentary" } });
    return jsonResult({ accepted: true });
  },
});
