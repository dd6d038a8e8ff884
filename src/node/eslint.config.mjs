// Run from the repository's root, so that it reaches the tests and the benchmark too.

import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

export default defineConfig(
  { ignores: ["**/dist", "src/node/src/protocol.ts"] },
  js.configs.recommended,
  // tsc finds undefined names, and knows Node's own.
  { rules: { "no-undef": "off" } },
  {
    files: ["src/node/src/*.ts"],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { project: "tsconfig.json", tsconfigRootDir: import.meta.dirname } },
  },
  { files: ["tests/node/*.mts", "benches/bindings/*.mts"], extends: [ts.configs.recommended] },
);
