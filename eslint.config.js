const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["build/"] },
  js.configs.recommended,
  { files: ["user/**"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { ignores: ["user/**"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
];
