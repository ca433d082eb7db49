// Draws a text with its words coloured by their scores, its matches marked and its fixing sentence underlined.
import { element, languageOf, strength } from "./dom.js";

function tipFor(corpus, row, token, peak) {
  const score = corpus.tokens.scores[token];
  const isEstimate = corpus.isEstimate(token);
  const lines = [];
  if (Math.abs(score) >= corpus.style.negligible * peak) {
    lines.push(corpus.side(row.predicted, score).meaning, strength(score, isEstimate));
  } else {
    lines.push(score ? "next to no effect" : "no effect");
  }
  if (isEstimate) lines.push("an estimate");
  if (corpus.status(token)) lines.push(corpus.status(token).meaning);
  return lines.join("\n");
}

function wordElement(corpus, row, token, peak) {
  const score = corpus.tokens.scores[token];
  const shade = Math.round((corpus.style.shades * Math.abs(score)) / peak);
  const word = element("span", shade ? `${corpus.side(row.predicted, score).colour} s${shade}` : "");
  if (corpus.status(token)) word.classList.add(corpus.status(token).name);
  word.dataset.tip = tipFor(corpus, row, token, peak);
  word.tabIndex = token === row.first ? 0 : -1;
  return word;
}

// Fills `parent` with the characters from `start` to `end`. Each layer is a stack of ranges, the first on top, and
// each range's `make` gives the element that wraps it. A range is cut where it crosses one of an outer layer.
function wrap(parent, text, start, end, [layer, ...inner]) {
  if (start >= end) return;
  if (!layer) {
    parent.append(text.slice(start, end));
    return;
  }
  let at = start;
  while (layer.length && layer.at(-1).start < end) {
    const range = layer.at(-1);
    const [from, to] = [Math.max(range.start, at), Math.min(range.end, end)];
    if (from < to) {
      wrap(parent, text, at, from, inner);
      wrap(parent.appendChild(range.make()), text, from, to, inner);
      at = to;
    }
    if (range.end > end) break;
    layer.pop();
  }
  wrap(parent, text, at, end, inner);
}

// `peak` is the size of score that gets the full colour.
export function highlighted(corpus, row, matches, peak) {
  const words = [];
  for (let token = row.first; token < row.last; token++) {
    const make = () => wordElement(corpus, row, token, peak);
    words.push({ start: corpus.tokens.starts[token], end: corpus.tokens.ends[token], make });
  }
  const breaks = [...row.text.matchAll(corpus.lineBreak)].map(({ index, 0: tag }) => {
    return { start: index, end: index + tag.length, make: () => element("span", "break") };
  });
  const fixes = row.fix ? [{ ...row.fix, make: () => element("span", "fix") }] : [];
  const marks = matches.map((match) => ({ ...match, make: () => element("mark", "") }));
  const layers = [fixes, marks, words, breaks].map((layer) => layer.sort((one, other) => other.start - one.start));

  const paragraph = element("p", "text word");
  paragraph.dir = "auto";
  paragraph.lang = languageOf(row.text);
  wrap(paragraph, corpus.showable(row.text), 0, row.text.length, layers);
  return paragraph;
}
