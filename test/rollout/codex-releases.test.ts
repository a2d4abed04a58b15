// A thread passes from a real Codex to codEx and back, for the release that codEx follows and the first that it did.
import { expect, test } from "bun:test";
import { VERSION } from "../../src/host/identity.ts";
import { Box, EXECUTABLE } from "../support/box.ts";
import { instructionsIn, js, say } from "../support/model.ts";
import { offline } from "../support/offline.ts";
import { installCodex } from "../support/peers.ts";

const RELEASES = { "0.160.0": await installCodex("0.160.0"), [VERSION]: await installCodex() };
const config = "analytics.enabled = false\nfeatures = { plugins = false, apps = false }";

offline(import.meta.path, () => {
  test.each(Object.keys(RELEASES))(
    "a thread of Codex %s goes on here, with one prompt and one set of tools",
    async (release) => {
      const box = new Box({ model: "gpt-6.1-sol", config });
      box.executable = RELEASES[release];
      await box.turn([[js("text(6 * 7)")], [say("FROM-CODEX")]]);
      const theirPrompt = JSON.stringify(instructionsIn(box.request.body)).slice(0, 200);

      box.executable = EXECUTABLE;
      await box.nextTurn([[say("FROM-FORK")]]);
      expect(box.outputs).toEqual([expect.stringContaining("42")]);
      expect(box.request.raw).toContain("FROM-CODEX");
      for (const theirs of [theirPrompt, "<tools>"]) expect(box.request.raw).not.toContain(theirs);
      expect(box.request.body.input.filter(({ type }) => type === "additional_tools")).toHaveLength(1);

      box.executable = RELEASES[release];
      await box.nextTurn();
      for (const text of ["FROM-CODEX", "FROM-FORK", theirPrompt]) expect(box.request.raw).toContain(text);
    },
  );
});
