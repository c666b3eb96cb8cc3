// @ts-check
import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import svelte from "eslint-plugin-svelte";
import globals from "globals";
import ts from "typescript-eslint";

export default defineConfig(
  globalIgnores(["target", ".venv", "ui/dist", "ui/src/lib/generated", "src-tauri/gen"]),
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "no-eval": "error" } },
  { ignores: ["ui/src/**"], languageOptions: { globals: globals.node }, rules: { "prefer-const": "error" } },
  // These hand functions to the page.
  { files: ["tests/{app,window,browser,bench}/**", "tests/support/webdriver.mjs"], languageOptions: { globals: globals.browser } },
  {
    files: ["ui/**/*.{ts,svelte}"],
    extends: [ts.configs.strict, svelte.configs.recommended],
    languageOptions: { globals: globals.browser, parserOptions: { parser: ts.parser } },
  },
);
