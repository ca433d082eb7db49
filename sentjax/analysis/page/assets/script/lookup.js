// Draws what a searched word or phrase does: its effect, its count and its strongest examples.
import { addressOfTexts } from "./address.js";
import { classLabel } from "./cards.js";
import { anchor, counted, element, languageOf, strength } from "./dom.js";
import { strongestMatch } from "./effects.js";

const EXAMPLES = 3;
const NO_EFFECT = 5e-4;
const STATUS_REMARKS = {
  unknown: "The model does not know this word, and sees only that some word is there.",
  dropped: "The model never sees this word, which is on its list of stop words.",
  unread: "This word comes only after the point where the model stopped reading.",
};

function queryFor(term) {
  return term.typed.includes(" ") ? `"${term.typed}"` : term.typed;
}

// A match with some whole words before and after it, as excerpts.py cuts one.
function excerpt(corpus, text, { start, end }, colour) {
  const reach = Math.floor(corpus.style.reach / (languageOf(text) ? 3 : 1));
  const tidy = (part) => corpus.showable(part.replace(corpus.lineBreak, " ").replace(/\s+/g, " "));
  let before = tidy(text.slice(0, start)).trimStart();
  let after = tidy(text.slice(end)).trimEnd();
  if (before.length > reach) before = `…${before.slice(-reach).replace(/^[!-~]*\s|^[\udc00-\udfff]/, "")}`;
  if (after.length > reach) after = `${after.slice(0, reach).replace(/\s[!-~]*$|[\ud800-\udbff]$/, "")}…`;
  return element("bdi", "", before, element("mark", `${colour} s5`, tidy(text.slice(start, end))), after);
}

function examples(corpus, { term, found }, target) {
  const strongest = [...found]
    .map(([row, matches]) => strongestMatch(corpus, row, matches, target))
    .filter(({ score }) => score > 0)
    .sort((first, second) => second.score - first.score)
    .slice(0, EXAMPLES);
  return strongest.map(({ row, match, score }) => {
    const size = element("small", "", strength(score, match.isEstimate));
    const text = excerpt(corpus, row.text, match, corpus.side(target, 1).colour);
    const quote = anchor(addressOfTexts({ q: queryFor(term), row: row.number }), "quote", size, text);
    quote.lang = languageOf(row.text);
    return quote;
  });
}

function effectLine(corpus, { target, texts, mean }) {
  const name = classLabel(corpus, target);
  const line = element("p", "effect");
  if (Math.abs(mean) < NO_EFFECT) line.append("Has next to no effect on ", name);
  else
    line.append(mean > 0 ? "Supports " : "Opposes ", name, " by ", element("b", "", strength(mean, corpus.estimated)));
  const where = corpus.opposed ? "" : ` in ${counted(texts, "such text")}`;
  line.append(" ", element("span", "quiet", `on average${where}`));
  return line;
}

function extent(corpus, { found, word }) {
  if (word) return `in ${word.texts.toLocaleString("en")} of ${counted(corpus.explained, "text")}`;
  const where = corpus.rows.length < corpus.total ? " in this file" : "";
  return `in ${found.size.toLocaleString("en")} of ${counted(corpus.rows.length, "text")}${where}`;
}

export function lookupCard(corpus, lookup, withExamples) {
  const { term, found, word, effects } = lookup;
  const title = element("h3", "", anchor(addressOfTexts({ q: queryFor(term) }), "", corpus.showable(term.typed)));
  const made = element(
    "article",
    "card",
    element("header", "", title, element("span", "quiet", extent(corpus, lookup))),
  );
  const remark = (text) => made.append(element("p", "quiet", text));
  made.append(...effects.map((effect) => effectLine(corpus, effect)));
  if (word?.status) remark(STATUS_REMARKS[word.status.name]);
  if (!word && effects.length) remark("That adds up the effects of the words that match.");
  if (!word && !found.size && !term.typed.includes("*")) {
    const wider = `${term.text.split(" ")[0]}*`;
    const suggestion = anchor(addressOfTexts({ q: wider }), "", corpus.showable(wider));
    made.append(
      element("p", "quiet", "Only whole words match. A star stands for the rest of one, as in ", suggestion, "."),
    );
  }
  const quotes = withExamples && effects.length ? examples(corpus, lookup, effects[0].target) : [];
  const among = corpus.rows.length < corpus.total ? " in this file" : "";
  if (quotes.length) made.append(element("h4", "", `Its strongest examples${among}`), ...quotes);
  return made;
}
