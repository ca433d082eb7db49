// What a searched word or phrase does to the model.
import { search } from "./search.js";

// The factor that makes a row's scores those for the class `target`, as in sentjax.analysis.scored.
function towards(corpus, row, target) {
  if (row.predicted === target) return 1;
  return corpus.opposed ? -1 : 0;
}

function effectsInPage(corpus, found) {
  const effects = corpus.classes.map((_, target) => ({ target, texts: 0, mean: 0 }));
  for (const [row, matches] of found) {
    const scored = matches.filter((match) => match.isScored);
    const mean = scored.reduce((sum, match) => sum + match.score, 0) / scored.length;
    for (const effect of effects) {
      const factor = towards(corpus, row, effect.target);
      if (!factor || !scored.length) continue;
      effect.texts += 1;
      effect.mean += (factor * mean - effect.mean) / effect.texts;
    }
  }
  return effects;
}

// A word's figures are of all the texts. Anything else is summed from its words' scores in the texts of this file.
// `effects` has the classes that it supports most first. Of two classes, it has only that one.
export function effectOf(corpus, term) {
  const found = search(corpus, term);
  const word = term.openStart || term.openEnd ? undefined : corpus.word(term.text);
  const effects = (word?.effects ?? effectsInPage(corpus, found))
    .filter((effect) => effect.texts)
    .sort((first, second) => second.mean * second.texts - first.mean * first.texts)
    .slice(0, corpus.opposed ? 1 : undefined);
  return { term, found, word, effects };
}

// The match in a row that supports the class `target` most, with its score for that class.
export function strongestMatch(corpus, row, matches, target) {
  const factor = towards(corpus, row, target);
  let best = matches[0];
  for (const match of matches) if (factor * match.score > factor * best.score) best = match;
  return { row, match: best, score: factor * best.score };
}
