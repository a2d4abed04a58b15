// /memories: turns them on and off, sets their two switches, and resets them.
import { effectiveFrom, reconfigure, save } from "../settings.ts";
import type { Ui } from "../ui.ts";
import { choose, confirm } from "../views/menu.ts";

async function set(ui: Ui, table: string, key: string, value: boolean): Promise<void> {
  await save(ui, { [key]: value }, [table]);
  await reconfigure(ui, { flags: { [table]: { [key]: value } } });
  ui.notice(`Saved ${table}.${key} = ${value}${effectiveFrom(ui)}`);
}

async function setGenerating(ui: Ui, isOn: boolean): Promise<void> {
  await set(ui, "memories", "generate_memories", isOn);
  await ui.agent.request("thread/memoryMode/set", { threadId: ui.thread.id, mode: isOn ? "enabled" : "disabled" });
}

async function reset(ui: Ui, folder: string): Promise<void> {
  const subtitle = `This empties ${folder}, for Codex too. Your threads stay.`;
  if (!(await confirm(ui, { title: "Delete all memories?", subtitle, yes: "Yes, delete them" }))) return;
  await ui.agent.request("memory/reset", {});
  await reconfigure(ui);
  ui.notice("The memories are deleted.");
}

export async function memories(ui: Ui): Promise<void> {
  const threadId = ui.thread.id;
  const { enabled, use, generate, folder, failure } = await ui.agent.request("memory/settings/read", { threadId });
  const switches = [
    {
      label: `${use ? "Stop" : "Start"} using memories`,
      description: "Whether the model sees them",
      value: () => set(ui, "memories", "use_memories", !use),
    },
    {
      label: `${generate ? "Stop" : "Start"} making memories`,
      description: "Whether this thread and new ones are summed up",
      value: () => setGenerating(ui, !generate),
    },
  ];
  const choices = [
    ...(enabled ? switches : []),
    {
      label: `Turn memories ${enabled ? "off" : "on"}`,
      description: enabled ? "Their files stay" : "Idle threads are summed up, which uses tokens",
      value: () => set(ui, "features", "memories", !enabled),
    },
    { label: "Reset", description: "Delete all memories", value: () => reset(ui, folder) },
  ];
  const subtitle = failure ? `The last try to write them failed: ${failure}` : `They are kept in ${folder}.`;
  await (await choose(ui, { title: "Memories", subtitle, choices }))?.();
}
