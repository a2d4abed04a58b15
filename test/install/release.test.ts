import { expect, test } from "bun:test";
import workflow from "../../.github/workflows/release.yml";
import { Box } from "../support/box.ts";

const GH = `#!/bin/sh
if [ "$2" = list ]; then printf %s "$PUBLISHED"; else echo "$@"; fi`;

test.each([
  ["0.161.0-alpha.1", "rust-v0.160.0", ["--prerelease", "--latest=false"]],
  ["0.160.0", "", ["--latest"]],
  ["0.161.0+build-1", "rust-v0.160.0", ["--latest"]],
  ["0.160.10", "rust-v0.160.9\nrust-v0.99.0", ["--latest"]],
  ["0.160.1", "rust-v0.161.0\nrust-v0.160.0", ["--latest=false"]],
])("the workflow publishes %s after %j with %j", async (version, published, flags) => {
  const box = new Box();
  box.write("../tools/gh", GH, 0o755);
  box.executable = "/bin/bash";
  const env = { PATH: `${box.root}/tools:/usr/bin:/bin`, GITHUB_REF_NAME: `rust-v${version}`, PUBLISHED: published };
  const { stdout } = await box.run(["-eo", "pipefail", "-c", workflow.jobs.publish.steps.at(-1).run], { env });
  expect(stdout.match(/--(prerelease|latest)\S*/g)).toEqual(flags);
});
