// Chooses and orders the rows that an address asks for.
import { isWrong } from "./corpus.js";
import { strongestMatch } from "./effects.js";

const ANSWERS = new Map([
  ["right", (row) => row.isRight],
  ["wrong", isWrong],
  ["fixed", (row) => Boolean(row.fix)],
]);

// A test of rows for one entry of the address, or nothing if the entry is no filter.
function testFor(corpus, name, value) {
  if (name === "predicted" || name === "label") {
    const isWanted = corpus.classes.map((_, number) => corpus.className(number) === value);
    return (row) => row.classes[name].some((number) => isWanted[number]);
  }
  if (name === "answer") return ANSWERS.get(value);
  if (name === "row") return (row) => String(row.number) === value;
  const grouping = corpus.groupings.find(({ column }) => `in:${corpus.showable(column)}` === name);
  if (!grouping) return undefined;
  const isWanted = grouping.names.map((group) => corpus.showable(group) === value);
  return (row) => isWanted[grouping.groups[row.place]];
}

// The number that a row is sorted by, from the lowest up.
function rankFor(corpus, order, lookups, target) {
  if (order === "row") return (row) => row.place;
  if (order === "unsure") return (row) => (row.note ? 2 : row.confidence);
  if (!lookups.length) return (row) => -row.confidence;
  const targetOf = (row) => (corpus.opposed ? target : row.predicted);
  return (row) =>
    -lookups.reduce((sum, { found }) => sum + strongestMatch(corpus, row, found.get(row), targetOf(row)).score, 0);
}

// `lookups` are the results of `effectOf` for the query's terms, all of which a row must hold. `target` is the class
// that the query supports, so that of two classes its strongest rows are those where it does so most.
export function chooseRows(corpus, filters, lookups, target = 0) {
  const tests = [...filters].map(([name, value]) => testFor(corpus, name, value)).filter(Boolean);
  const rank = rankFor(corpus, filters.get("order"), lookups, target);
  return corpus.rows
    .filter((row) => lookups.every(({ found }) => found.has(row)) && tests.every((test) => test(row)))
    .map((row) => ({ row, rank: rank(row) }))
    .sort((first, second) => first.rank - second.rank)
    .map(({ row }) => row);
}
