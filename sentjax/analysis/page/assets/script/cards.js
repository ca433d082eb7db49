// Draws one text's card: the answer, the text, its legend and the other columns of its row.
import { addressOfTexts } from "./address.js";
import { isWrong } from "./corpus.js";
import { anchor, element, strength } from "./dom.js";
import { highlighted } from "./highlight.js";

export function classLabel(corpus, number) {
  return element("bdi", `dot ${corpus.side(number, 1).colour}`, corpus.className(number));
}

function sureness(probability) {
  return probability >= 0.995 ? "over 99% sure" : `${Math.round(100 * probability)}% sure`;
}

function verdict(corpus, row) {
  if (row.predicted < 0) return element("span", "verdict", element("b", "", "no answer"));
  const made = element("span", "verdict");
  if (row.verdict) made.append(element("b", "", element("bdi", "", corpus.showable(row.verdict))), " ");
  else {
    const answer = element("b", "", classLabel(corpus, row.predicted));
    made.append(answer, " ", element("span", "quiet", sureness(row.confidence)), " ");
  }
  if (isWrong(row)) made.append(element("span", "wrong", `wrong: labelled ${corpus.showable(row.label)}`));
  return made;
}

function legend(corpus, row, peak) {
  const statuses = new Set();
  let hasEstimates = false;
  for (let token = row.first; token < row.last; token++) {
    statuses.add(corpus.status(token));
    hasEstimates ||= corpus.isEstimate(token);
  }
  const [left, right] = corpus.classes[row.predicted].sides;
  const ramp = element("span", "ramp", element("i", left.colour), element("i", right.colour));
  const end = () => element("small", "", strength(peak, hasEstimates));
  const meanings = [left, right].map((side) => element("span", "", side.meaning));
  const keys = [...statuses].filter(Boolean).map(({ name, meaning }) => element("span", name, meaning));
  if (hasEstimates) keys.push(element("span", "", "≈ scores are estimates"));
  return element("div", "legend", element("span", "scale", meanings[0], end(), ramp, end(), meanings[1]), ...keys);
}

function otherCells(corpus, row) {
  const entries = corpus.columns
    .filter(({ cells }) => cells?.[row.place])
    .map(({ name, cells }) => {
      const value = element("dd", "", element("bdi", "", corpus.showable(cells[row.place])));
      return element("div", "", element("dt", "", corpus.showable(name)), value);
    });
  return element("dl", "cells", ...entries);
}

export function card(corpus, row, matches) {
  const scores = corpus.tokens.scores.subarray(row.first, row.last);
  const peak = scores.reduce((largest, score) => Math.max(largest, Math.abs(score)), 0) || 1;
  const permalink = anchor(addressOfTexts({ row: row.number }), "quiet", `row ${row.number}`);
  const header = element("header", "", verdict(corpus, row), permalink);
  const made = element("article", "card", header, highlighted(corpus, row, matches, peak));
  if (row.note) made.append(element("p", "remark", corpus.showable(row.note)));
  else if (!scores.length) made.append(element("p", "remark", "There was no time to score this text's words."));
  if (row.fix) {
    const answer = corpus.showable(row.verdict ? row.fix.answer : `${row.label}, ${sureness(row.fix.probability)}`);
    made.append(element("p", "remark", `Without the underlined sentence the answer is ${answer}.`));
  }
  if (scores.length) made.append(legend(corpus, row, peak));
  made.append(otherCells(corpus, row));
  return made;
}
