// For all TypeScript and JavaScript in the checkout. `./dev lint` runs it from the root.
import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["build*/", "grammar/editors/vscode/out/"]),
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ["**/*.{ts,tsx,mts,cts}"],
    extends: [typescript.configs.strict],
    rules: { "@typescript-eslint/explicit-function-return-type": "error" },
  },
);
