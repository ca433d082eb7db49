// The view of the texts: the effects of what was searched for, and the rows that match, a few at a time.
import { addressOfTexts, currentAddress, go, onAddress } from "./address.js";
import { card } from "./cards.js";
import { describeFilters } from "./controls.js";
import { saveCsv } from "./csv.js";
import { counted } from "./dom.js";
import { effectOf } from "./effects.js";
import { chooseRows } from "./filters.js";
import { lookupCard } from "./lookup.js";
import { parseQuery } from "./search.js";

const PAGE = 10;
const MOST_LOOKUPS = 3;

const part = (id) => document.getElementById(id);

// Words that were typed without quotation marks may be meant as a phrase, so that is looked up too.
function phraseLookups(corpus, query, terms) {
  if (terms.length < 2 || /["“”*]/.test(query)) return [];
  const phrase = effectOf(corpus, parseQuery(`"${query}"`)[0]);
  return phrase.found.size ? [phrase] : [];
}

class TextsView {
  rows = [];
  lookups = [];
  drawn = undefined;

  constructor(corpus) {
    this.corpus = corpus;
  }

  show({ view, filters }) {
    if (view !== "texts") return;
    const wanted = new URLSearchParams(filters);
    wanted.delete("shown");
    if (String(wanted) !== this.drawn) this.choose(wanted);
    this.drawn = String(wanted);
    this.list(Number(filters.get("shown")) || PAGE);
  }

  choose(filters) {
    const { corpus } = this;
    const query = filters.get("q") ?? "";
    const terms = parseQuery(query);
    this.lookups = terms.map((term) => effectOf(corpus, term));
    const described = [...phraseLookups(corpus, query, terms), ...this.lookups].slice(0, MOST_LOOKUPS);
    this.rows = chooseRows(corpus, filters, this.lookups, described[0]?.effects[0]?.target);

    const cards = filters.has("row") ? [] : described.map((lookup, place) => lookupCard(corpus, lookup, place === 0));
    part("lookup").replaceChildren(...cards);
    part("count").textContent = counted(this.rows.length, "text");
    part("asked").textContent = describeFilters();
    part("clear").hidden = filters.size === 0;
    part("save").disabled = this.rows.length === 0;
    part("fixes")?.toggleAttribute("hidden", !["wrong", "fixed"].includes(filters.get("answer")));
    part("list").replaceChildren();
  }

  // Makes the list hold the first `count` rows.
  list(count) {
    const list = part("list");
    for (const extra of [...list.children].slice(count)) extra.remove();
    for (const row of this.rows.slice(list.childElementCount, count)) {
      const matches = this.lookups.flatMap(({ found }) => found.get(row));
      list.append(card(this.corpus, row, matches));
    }
    part("more").hidden = count >= this.rows.length;
  }

  showMore() {
    const { filters } = currentAddress();
    filters.set("shown", part("list").childElementCount + 2 * PAGE);
    go(addressOfTexts(filters), true);
  }
}

export function startTexts(corpus) {
  const view = new TextsView(corpus);
  onAddress((address) => view.show(address));
  part("more").addEventListener("click", () => view.showMore());
  part("save").addEventListener("click", () => saveCsv(corpus, view.rows));
  addEventListener("beforeprint", () => currentAddress().view === "texts" && view.list(view.rows.length));
  addEventListener("afterprint", () => view.show(currentAddress()));
}
