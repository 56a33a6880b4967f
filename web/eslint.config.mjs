// The scripts are joined into one, so tsc is what finds an undefined name.
const rules = [
  "array-callback-return", "eqeqeq", "no-constant-condition", "no-dupe-class-members", "no-dupe-else-if", "no-dupe-keys",
  "no-duplicate-case", "no-empty", "no-eval", "no-fallthrough", "no-implied-eval", "no-new-func", "no-self-assign",
  "no-self-compare", "no-shadow", "no-unreachable", "no-unsafe-negation", "no-unsafe-optional-chaining",
  "no-unused-expressions", "no-useless-escape", "no-var", "prefer-const", "use-isnan", "valid-typeof",
];

export default [{
  files: ["*.js"],
  languageOptions: { sourceType: "script" },
  rules: {
    ...Object.fromEntries(rules.map((rule) => [rule, "error"])),
    "no-unused-vars": ["error", { vars: "local" }],
    // Users' text must stay text.
    "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }))],
  },
}];
