// The TextMate grammar, run by the tokenizer that VS Code uses.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const grammar = new textmate.Registry({
  onigLib: oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(() => oniguruma),
  loadGrammar: async () => require("./syntaxes/policyc.tmLanguage.json"),
}).loadGrammar("source.policyc");

// Each token that has a scope, as [text, scope].
async function tokens(text) {
  const loaded = await grammar;
  const found = [];
  let state = textmate.INITIAL;
  for (const line of text.split("\n")) {
    const result = loaded.tokenizeLine(line, state);
    state = result.ruleStack;
    for (const { startIndex, endIndex, scopes } of result.tokens.filter((token) => token.scopes.length > 1)) {
      found.push([line.slice(startIndex, endIndex), scopes.at(-1).replace(".policyc", "")]);
    }
  }
  return found;
}

const cases = [
  ["rule no-block: when x then block", "no-block", "entity.name.function"],
  ["rule no-block: when x then block", "block", "storage.type.effect"],
  ["when tool == x", "tool", "support.variable"],
  ["when args.count > 3", "args", "support.variable"],
  ["when args.count > 3", "count", undefined],
  ["when env.test-path in git-branch", "path", undefined],
  ["when env.test-path in git-branch", "branch", undefined],
  ["when größe_in in x", "in", "keyword.operator.expression"],
  ["when count(x within 10m) > 3", "count", "support.function"],
  ["when count(x within 10m) > 3", "10m", "constant.numeric"],
  ["when count > 3", "count", undefined],
  ['when cmd matches /[/"#]\\/x/i then block', '/[/"#]\\/x/i', "string.regexp"],
  ['when path == "/a/#b" # "c"', '# "c"', "comment.line.number-sign"],
  ['when path == "a\\"b" then block', "then", "keyword.control"],
  ['when path == "unclosed\nthen block', "then", "keyword.control"],
  ['waive std.git.* until 2027-03-31 "why"', "std.git.*", "entity.name.function"],
  ['waive std.git.* until 2027-03-31 "why"', "2027-03-31", "constant.numeric"],
  ["tool pay {\n  when?: [string]\n}", "when", "variable.parameter"],
  ["tool pay {\n  when?: [string]\n}", "string", "support.type"],
  ["tool pay {\n  to: string\nwhen x then block", "when", "keyword.control"],
];

for (const [text, word, scope] of cases) {
  test(`${word} in ${JSON.stringify(text)}`, async () => {
    const scopes = (await tokens(text)).filter(([found]) => found === word).map(([, found]) => found);
    assert.deepEqual(scopes, scope ? [scope] : []);
  });
}

test("no line of a pack or a conformance policy ends inside a string or a regex", async () => {
  const folders = ["policies", "tests/conformance"].map((folder) => path.join(__dirname, "../..", folder));
  const files = folders.flatMap((folder) => fs.readdirSync(folder).map((name) => path.join(folder, name)));
  const policies = files.filter((file) => file.endsWith(".policy"));
  assert.ok(policies.length > 0);
  for (const file of policies) {
    const lines = fs.readFileSync(file, "utf8").split("\n");
    const comments = (await tokens(lines.map((line) => `${line} #`).join("\n"))).filter(([, scope]) => scope.startsWith("comment"));
    assert.equal(comments.length, lines.length, file);
  }
});
