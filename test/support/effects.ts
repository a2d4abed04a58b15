// A table of settings and their effects. Each row runs with its setting and without, so it fails if the key does nothing.
import { expect, test } from "bun:test";
import { Box } from "./box.ts";

/**
 * A row is `[setting, observe, without, withIt, options]`. `observe` gets a box, and resolves to what it saw.
 * `options` are a box's own, and `in` says where the setting goes: `config`, `provider` or `requirements`.
 */
export function effects(rows, common = {}) {
  for (const [setting, observe, without, withIt, own] of rows) {
    test(setting.replaceAll("\n", "; "), async () => {
      const { in: place = "config", makeBox = (options) => new Box(options), ...options } = { ...common, ...own };
      const see = (text) => {
        const box = makeBox({ ...options, [place]: `${options[place] ?? ""}\n${text}\n` });
        if (place === "requirements") box.write("../etc/requirements.toml", text);
        return observe(box);
      };
      expect(without).not.toEqual(withIt);
      expect(await Promise.all([see(""), see(setting)])).toEqual([without, withIt]);
    });
  }
}

export const having = expect.stringContaining;

/** Observers of one turn of `codex exec`. */
export const after = (look, replies, options) => async (box) => look(box, await box.turn(replies, options));
export const sent = (look, options) => after((box) => look(box.request.body), [], options);
export const sends = (text, options) => after((box) => box.request.raw.includes(text), [], options);
export const offers = (tool, options) => sends(`"name":"${tool}"`, options);
export const outputOf = (call, options) => after((box) => box.outputs[0], [[call]], options);
export const searchTool = ({ tools }) => tools.find(({ type }) => type === "web_search");
