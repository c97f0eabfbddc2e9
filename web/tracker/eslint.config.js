import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["*.min.js"] },
  js.configs.recommended,
  {
    files: ["tracker.js", "addons.js", "stand-in.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
  },
  { files: ["minify*.js"], languageOptions: { globals: globals.node } },
];
