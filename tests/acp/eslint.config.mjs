import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

// The runner awaits its own tests.
const allowForKnownSafeCalls = [{ from: "package", package: "node:test", name: "test" }];

export default defineConfig(js.configs.recommended, {
  files: ["*.ts"],
  extends: [ts.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: { "@typescript-eslint/no-floating-promises": ["error", { allowForKnownSafeCalls }] },
});
