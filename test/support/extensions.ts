// Skills, hooks and marketplaces in a box.
import { join } from "node:path";

export const UNTRUSTED_TOO = ["--dangerously-bypass-hook-trust"];

export const skillText = (name) => `---\nname: ${name}\ndescription: ABOUT-${name}\n---\nSTEPS-${name}\n`;

export function writeSkill(box, name, text = skillText(name), root = join(box.codexHome, "skills")) {
  return box.write(join(root, name, "SKILL.md"), text);
}

export const group = (command, { matcher, ...keys } = {}) => ({
  matcher,
  hooks: [{ type: "command", command, ...keys }],
});

/** `events` holds a group, or a list of them, for each event. */
export function writeHooks(box, events, folder = box.codexHome) {
  const hooks = Object.fromEntries(Object.entries(events).map(([name, groups]) => [name, [groups].flat()]));
  return box.write(join(folder, "hooks.json"), JSON.stringify({ hooks }));
}

export const printing = (output) => `echo '${JSON.stringify(output)}'`;

/** A marketplace `shop`, whose plugin `kit` has a skill, a command and a hook. */
export function publish(box, version = "1.0.0", more = {}) {
  const files = {
    ".agents/plugins/marketplace.json": { name: "shop", plugins: [{ name: "kit", source: "./kit" }] },
    "kit/.codex-plugin/plugin.json": { name: "kit", version, description: "A kit" },
    "kit/skills/tidy/SKILL.md": `---\ndescription: TIDY-${version}\n---\n`,
    "kit/commands/ship.md": "SHIP-IT",
    "kit/hooks/hooks.json": { hooks: { SessionStart: [group('touch "$PLUGIN_DATA/ran"; echo "IN $PLUGIN_ROOT"')] } },
    ...more,
  };
  for (const [path, content] of Object.entries(files)) {
    box.write(join(box.root, "shop", path), typeof content === "string" ? content : JSON.stringify(content));
  }
  return join(box.root, "shop");
}
