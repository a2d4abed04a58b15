import { expect, test } from "bun:test";
import { Box } from "../support/box.ts";
import { Codex } from "./codex.ts";
import { gapsTo } from "./gaps.ts";
import { reasonFor } from "./omissions.ts";

const NEWER_CODEX = `#!/bin/sh
case "$*" in
  --help) printf 'Commands:\\n  exec   Run\\n         wrapped\\n  cloud  Old\\n  novel  New\\n  help   Help\\n\\nOptions:\\n  -m, --model <M>\\n          --not-a-flag\\n' ;;
  "exec --help") printf 'Options:\\n      --json\\n  -z, --novel\\n' ;;
  debug*) echo '{"models":[{"slug":"gpt-5.5"},{"slug":"novel"}]}' ;;
  app-server*) echo '{"oneOf":[{"properties":{"method":{"enum":["initialize"]}}},{"properties":{"method":{"enum":["thread/novel"]}}}]}' > ClientRequest.json ;;
esac
`;

test("drift finds what is new in a release, and explains only what was left out", async () => {
  const gaps = await gapsTo(new Codex(new Box().write("codex", NEWER_CODEX, 0o755)));
  expect(Object.groupBy(gaps, (gap) => (reasonFor(gap) ? "explained" : "new"))).toEqual({
    explained: ["command cloud"],
    new: ["flag exec --novel", "command novel", "model novel", "method thread/novel"],
  });
});
