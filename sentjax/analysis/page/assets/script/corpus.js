// Unpacks the texts, their scores and every word's effect, as payload.py packed them.
const ARRAYS = { uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, float32: Float32Array };

async function unpack(block) {
  const characters = atob(block.textContent);
  const bytes = new Uint8Array(characters.length);
  for (let place = 0; place < bytes.length; place++) bytes[place] = characters.charCodeAt(place);
  const content = new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
  const { name, kind } = block.dataset;
  return [name, kind === "json" ? await content.json() : new ARRAYS[kind](await content.arrayBuffer())];
}

// A row's tokens are those numbered from `first` up to `last`. Their scores support its predicted class.
function rowsOf({ index, counts }) {
  const fields = index.rows;
  let last = 0;
  return fields.texts.map((text, place) => {
    const first = last;
    last += counts[place];
    return {
      place,
      text,
      first,
      last,
      number: fields.numbers[place],
      label: fields.labels[place],
      classes: { label: fields.trueClasses[place], predicted: fields.givenClasses[place] },
      isRight: fields.right[place],
      verdict: fields.verdicts?.[place],
      predicted: fields.predicted[place],
      confidence: fields.confidence[place],
      note: fields.notes[place],
      fix: fields.fixes[place],
    };
  });
}

function tokensOf({ steps, scores, flags }, rows) {
  const starts = new Uint32Array(scores.length);
  const ends = new Uint32Array(scores.length);
  for (const row of rows) {
    for (let token = row.first, at = 0; token < row.last; token++) {
      starts[token] = at + steps[2 * token];
      at = starts[token] + steps[2 * token + 1];
      ends[token] = at;
    }
  }
  return { starts, ends, scores, flags };
}

class Corpus {
  constructor(blocks) {
    const { classes, opposed, total, explained, estimated, vocabulary, style, rows } = blocks.index;
    Object.assign(this, { classes, opposed, total, explained, estimated, vocabulary, style, blocks });
    this.columns = rows.columns;
    this.groupings = rows.groupings;
    this.rows = rowsOf(blocks);
    this.tokens = tokensOf(blocks, this.rows);
    this.unshown = new RegExp(style.unshown, "gu");
    this.lineBreak = new RegExp(style.lineBreak, "g");
  }

  // The text with U+FFFD for each character that a page cannot show, or that would reorder it.
  showable(text) {
    return text.replace(this.unshown, "\ufffd");
  }

  className(number) {
    return this.showable(this.classes[number].name);
  }

  // What a score for the class `target` means, and its colour.
  side(target, score) {
    const [left, right] = this.classes[target].sides;
    return score * right.sign > 0 ? right : left;
  }

  status(token) {
    return this.style.statuses[this.tokens.flags[token] % this.style.estimateFlag];
  }

  isEstimate(token) {
    return this.tokens.flags[token] >= this.style.estimateFlag;
  }

  // The first of a row's tokens that ends after the character `at`, or else `row.last`.
  tokenAt(row, at) {
    let [low, high] = [row.first, row.last];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.tokens.ends[middle] > at) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  // A word's figures over all the texts that were explained, or nothing if it is in none of them.
  word(text) {
    const term = this.vocabulary.indexOf(text.toLowerCase().replaceAll("’", "'"));
    if (term < 0) return undefined;
    const { termTotals, termStatus, termTexts, termMeans } = this.blocks;
    const effects = this.classes.map((_, target) => {
      const place = target * this.vocabulary.length + term;
      return { target, texts: termTexts[place], mean: termMeans[place] };
    });
    return { texts: termTotals[term], status: this.style.statuses[termStatus[term]], effects };
  }
}

export function isWrong(row) {
  return row.label !== null && row.predicted >= 0 && !row.isRight;
}

export async function loadCorpus() {
  const blocks = [...document.querySelectorAll('script[type="application/gzip"]')];
  return new Corpus(Object.fromEntries(await Promise.all(blocks.map(unpack))));
}
