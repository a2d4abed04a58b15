// /skills: use a skill, or turn skills on and off.

import type { Skill } from "../../protocol/extensions.ts";
import { mentionOf } from "../composer/skills.ts";
import { textInput } from "../input.ts";
import { effectiveFrom, reconfigure } from "../settings.ts";
import { shortPath } from "../text.ts";
import type { Ui } from "../ui.ts";
import { chooseMany } from "../views/checklist.ts";
import { choose } from "../views/menu.ts";

async function switchSkills(ui: Ui, skills: Skill[]): Promise<void> {
  const sharesName = (skill: Skill) => skills.some((other) => other !== skill && other.name === skill.name);
  const labelOf = (skill: Skill) => (sharesName(skill) ? `${skill.name} (${shortPath(skill.path)})` : skill.name);
  const items = Object.fromEntries(skills.map((skill) => [labelOf(skill), skill]));
  const checked = skills.filter(({ enabled }) => enabled).map(labelOf);
  const chosen = await chooseMany(ui, { title: "Which skills are on", items, checked });
  const changed = skills.filter((skill) => chosen && chosen.includes(labelOf(skill)) !== skill.enabled);
  if (changed.length === 0) return;
  for (const { name, path, enabled } of changed) {
    await ui.agent.request("skills/config/write", { config: ui.config, name, path, enabled: !enabled });
  }
  await reconfigure(ui);
  ui.notice(`The skills are saved${effectiveFrom(ui)}`);
}

export async function browseSkills(ui: Ui): Promise<void> {
  const { skills, warnings } = await ui.agent.request("skills/list", { config: ui.config });
  ui.warnOnce(warnings);
  if (skills.length === 0) return ui.notice("There are no skills. A skill is a file .agents/skills/NAME/SKILL.md.");
  const usable = skills.filter(({ enabled }) => enabled);
  const picked = await choose<Skill | "switch">(ui, {
    title: "Skills",
    subtitle: "Pick one to name it in your message, or type $ there.",
    choices: [
      ...usable.map((skill) => ({ label: skill.name, description: skill.description.slice(0, 100), value: skill })),
      { label: "Turn skills on or off", description: `${usable.length} of ${skills.length} are on`, value: "switch" },
    ],
  });
  if (picked === "switch") await switchSkills(ui, skills);
  else if (picked) ui.setDraft(textInput(`${mentionOf(picked, usable)} `));
}
