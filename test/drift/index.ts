// Lists what a Codex release has and codEx lacks without a reason, and fails if there is any.
import { VERSION } from "../../src/host/identity.ts";
import { cleanUp } from "../support/cleanup.ts";
import { installCodex } from "../support/peers.ts";
import { Codex } from "./codex.ts";
import { gapsTo } from "./gaps.ts";
import { reasonFor } from "./omissions.ts";

const [version = VERSION] = process.argv.slice(2);
if (!/^\d+\.\d+\.\d+(-[\w.]+)?$/.test(version)) {
  console.error(`Name a release of Codex, as in: npm run drift -- ${VERSION}`);
  process.exit(2);
}

const gaps = await gapsTo(new Codex(await installCodex(version))).finally(cleanUp);
const unexplained = gaps.filter((gap) => !reasonFor(gap));
for (const gap of unexplained) console.log(gap);
const explained = gaps.length - unexplained.length;
console.log(`Against Codex ${version}: ${unexplained.length} unexplained, ${explained} left out on purpose.`);
process.exit(unexplained.length > 0 ? 1 : 0);
