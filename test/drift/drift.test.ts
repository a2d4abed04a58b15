import { expect, test } from "bun:test";
import { BUNDLED_MODELS } from "../../src/model/catalog/bundled-models.ts";
import { Box } from "../support/box.ts";
import { installCodex } from "../support/peers.ts";
import { Codex } from "./codex.ts";
import { declaredGaps, gapsTo } from "./gaps.ts";
import { reasonFor } from "./omissions.ts";

const REFERENCE = await installCodex();

const changed = { ...BUNDLED_MODELS.at(-1), context_window: 1, experimental_supported_tools: ["novel"], novel: true };
const config = { model: null, novel: null, tui: { notification_method: "auto", novel: null } };

const NEWER_CODEX = `#!/bin/sh
case "$*" in
  --help) printf 'Commands:\\n  exec   Run\\n         wrapped\\n  cloud  Old\\n  novel  New\\n  help   Help\\n\\nOptions:\\n  -m, --model <M>\\n          --not-a-flag\\n' ;;
  "exec --help") printf 'Options:\\n      --json\\n  -z, --novel\\n' ;;
  debug*) echo '${JSON.stringify({ models: [changed, { slug: "novel" }] })}' ;;
  app-server*) echo '{"oneOf":[{"properties":{"method":{"enum":["initialize"]}}},{"properties":{"method":{"enum":["thread/novel"]}}}]}' > ClientRequest.json ;;
  *app-server) read first; read second; echo '${JSON.stringify({ id: 1, result: { config } })}' ;;
  *'tui="?"'*) echo 'expected struct Tui' >&2; exit 1 ;;
  *'notification_method="?"'*) echo 'unknown variant \`?\`, expected one of \`bel\`, \`novel\`' >&2; exit 1 ;;
  "features list") printf 'hooks  stable  true\\nnovel  under development  true\\nundo  removed  true\\n' ;;
esac
`;

const sorted = (gaps) => Object.groupBy(gaps, (gap) => (reasonFor(gap) ? "explained" : "new"));

test("drift finds what is new in a release, and explains only what was left out", async () => {
  expect(sorted(await declaredGaps(new Codex(new Box().write("codex", NEWER_CODEX, 0o755))))).toEqual({
    explained: ["command cloud"],
    new: [
      "flag exec --novel",
      "command novel",
      `model ${changed.slug} context_window has 1`,
      `model ${changed.slug} experimental_supported_tools has "novel"`,
      "fact novel",
      "model novel",
      "method thread/novel",
      "key novel",
      "value tui.notification_method = novel",
      "key tui.novel",
      "key features.novel",
      "feature novel",
    ],
  });
});

test("nothing is unexplained against the release that codEx follows", async () => {
  const gaps = sorted(await gapsTo(new Codex(REFERENCE)));
  expect(gaps.new).toBeUndefined();
  expect(gaps.explained).toEqual(expect.arrayContaining(["tool goals__get_goal", "key hooks.PreModelRequest"]));
}, 180_000);
