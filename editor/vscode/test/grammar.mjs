// Runs the grammar in the engine that VS Code uses.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

const require = createRequire(import.meta.url);

/** @type {(path: string) => string} */
const read = (path) => readFileSync(require.resolve(path), "utf8");

await oniguruma.loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(read("../rendez.tmLanguage.json")),
}).loadGrammar("source.rendez");

/**
 * Each coloured piece of a line, with the first word of its scope.
 * @param {string} line
 * @returns {string[]}
 */
function colours(line) {
  assert(grammar);
  return grammar
    .tokenizeLine(line, textmate.INITIAL)
    .tokens.filter((token) => token.scopes.length > 1)
    .map((token) => `${line.slice(token.startIndex, token.endIndex)} ${token.scopes[1].split(".")[0]}`);
}

test("every keyword of the lexer is coloured, but not inside a name", () => {
  const lexer = read("../../../compiler/syntax/src/lexer.rs");
  const keywords = [...lexer.matchAll(/#\[token\("([a-z]+)"\)\]/g)].map((match) => match[1]);
  assert(keywords.length > 60);
  for (const keyword of keywords) {
    assert.equal(colours(keyword).length, 1, keyword);
    assert.deepEqual(colours(`é${keyword} ${keyword}_2`), []);
  }
});

test("comments and strings hide what is in them", () => {
  assert.deepEqual(colours('"if // 1" // "end"'), ['"if // 1" string', '// "end" comment']);
  assert.deepEqual(colours("/* if */ 1"), ["/* comment", " if  comment", "*/ comment", "1 constant"]);
});

test("a word that is not reserved is coloured only where it has its meaning", () => {
  assert.deepEqual(colours("replace Old by New;"), ["replace keyword", "by keyword"]);
  assert.deepEqual(colours("replace := next"), [":= keyword"]);
  assert.deepEqual(colours("clock: clock(Max)"), ["clock storage"]);
  assert.deepEqual(colours("final (final)"), ["final storage"]);
  assert.deepEqual(colours("trans retry: from f.to"), ["trans storage", "retry entity", "from keyword", "to variable"]);
});
