// Finds whole words and quoted phrases. A word ends where the model's own reading of the text ends it.
const SPACED_LETTER = /(?![\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}])[\p{L}\p{N}]/u;
const REMEMBERED = 16;
const searches = new Map();

// The words and phrases of a query. A star at either end of one stands for the rest of a word.
export function parseQuery(query) {
  const terms = [];
  for (const [, quoted, bare] of query.matchAll(/["“”]([^"“”]*)["“”]?|([^\s"“”]+)/g)) {
    const typed = (quoted ?? bare).trim().replace(/\s+/g, " ");
    const text = bare?.replace(/^\*+|\*+$/g, "") || typed;
    const isStarred = text !== typed;
    if (text)
      terms.push({ typed, text, openStart: isStarred && typed[0] === "*", openEnd: isStarred && typed.at(-1) === "*" });
  }
  return terms;
}

function patternOf({ text, openStart, openEnd }) {
  const literal = text
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replace(/['’]/g, "['’]")
    .replace(/i\u0307|İ/g, "(?:i\u0307|İ)") // The one letter whose lower case is two characters.
    .replaceAll(" ", "\\s+");
  // These only spare `cutsWord` the plainest cases, of which a short word has millions.
  const before = !openStart && /^[a-z]/i.test(text) ? "(?<![a-z])" : "";
  const after = !openEnd && /[a-z]$/i.test(text) ? "(?![a-z])" : "";
  return new RegExp(before + literal + after, "gi");
}

function cutsWord(corpus, row, at) {
  const { starts, ends } = corpus.tokens;
  const token = corpus.tokenAt(row, at);
  if (token < row.last && starts[token] <= at) return starts[token] < at;
  if (token > row.first && ends[token - 1] === at) return false;
  return SPACED_LETTER.test(row.text[at - 1] ?? "") && SPACED_LETTER.test(row.text[at] ?? "");
}

// The characters, widened to whole tokens, with the sum of those tokens' scores.
function matchAt(corpus, row, start, end) {
  const { starts, ends, scores } = corpus.tokens;
  const match = { start, end, score: 0, isScored: false, isEstimate: false };
  for (let token = corpus.tokenAt(row, start); token < row.last && starts[token] < end; token++) {
    match.start = Math.min(match.start, starts[token]);
    match.end = Math.max(match.end, ends[token]);
    match.score += scores[token];
    match.isScored = true;
    match.isEstimate ||= corpus.isEstimate(token);
  }
  return match;
}

function scan(corpus, term) {
  const pattern = patternOf(term);
  const found = new Map();
  for (const row of corpus.rows) {
    for (let hit = pattern.exec(row.text); hit; hit = pattern.exec(row.text)) {
      const [start, end] = [hit.index, pattern.lastIndex];
      if ((!term.openStart && cutsWord(corpus, row, start)) || (!term.openEnd && cutsWord(corpus, row, end))) {
        pattern.lastIndex = start + 1;
        continue;
      }
      const match = matchAt(corpus, row, start, end);
      if (found.has(row)) found.get(row).push(match);
      else found.set(row, [match]);
      pattern.lastIndex = match.end;
    }
  }
  return found;
}

// A map from each row that holds the term to its matches there.
export function search(corpus, term) {
  const key = JSON.stringify(term);
  if (!searches.has(key)) {
    if (searches.size >= REMEMBERED) searches.delete(searches.keys().next().value);
    searches.set(key, scan(corpus, term));
  }
  return searches.get(key);
}
