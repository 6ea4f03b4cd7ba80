import js from "@eslint/js";

// tsc knows the globals, and reports an undefined name.
export default [js.configs.recommended, { rules: { "no-undef": "off" } }];
