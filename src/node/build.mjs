// Builds `dist`: the addon, the protocol's types and the JavaScript. `npm pack` runs this.
// LEXMAP_BUILD names a folder in which cargo has already built the addon.

import { execFileSync, execSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";

/** @type {import("node:child_process").ExecSyncOptions} npm prints the tarball's name on the standard output. */
const quiet = { stdio: ["ignore", 2, 2] };
if (!existsSync("node_modules/typescript")) {
  // `npm pack --dry-run` and `--json` would otherwise reach this command too.
  execSync("npm ci --include=dev --no-dry-run --no-json", quiet);
}
const { compile } = await import("json-schema-to-typescript");

let build = process.env.LEXMAP_BUILD;
if (!build) {
  build = "../../target/release";
  execFileSync("cargo", ["build", "--locked", "--release", "--target-dir=../../target"], quiet);
}
const names = new Map([
  ["darwin", "liblexmap_node.dylib"],
  ["win32", "lexmap_node.dll"],
]);
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
copyFileSync(
  join(build, names.get(process.platform) ?? "liblexmap_node.so"),
  `dist/${process.platform}-${process.arch}.node`,
);
copyFileSync("../../LICENSE", "dist/LICENSE");

// JavaScript has richer values than JSON, and `values.ts` names them.
const richer = { Scalar: "Scalar", Floats: "Floats", Id: "Id", Record: "Input", Stored: "Stored" };
const schema = /** @type {{$defs: Record<string, object>}} */ (
  JSON.parse(readFileSync("../../docs/protocol.schema.json", "utf8"))
);
for (const [name, type] of Object.entries(richer)) {
  schema.$defs[name] = { tsType: `values.${type}` };
}
const bannerComment =
  '// Made by build.mjs from the protocol\'s schema.\nimport type * as values from "./values";';
const anyOf = Object.keys(schema.$defs).map((name) => ({ $ref: `#/$defs/${name}` }));
writeFileSync(
  "src/protocol.ts",
  await compile({ anyOf, $defs: schema.$defs }, "Protocol", { bannerComment }),
);
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], quiet);
