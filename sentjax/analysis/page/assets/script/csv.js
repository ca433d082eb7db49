// Saves rows as a CSV file in which text stays text.
const FORMULA = /^(\s*[-=+@＝＋－＠]|\t)/;
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$/;
const BYTE_ORDER_MARK = "\ufeff"; // Without it, Excel opens UTF-8 in the local code page.

// A spreadsheet runs a cell that starts as a formula does, quoted or not. An apostrophe stops that.
function csvCell(value) {
  const text = String(value).replace(/\r\n?/g, "\n");
  const inert = FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
  return `"${inert.replaceAll('"', '""')}"`;
}

// The file's own columns keep their names and their order. Ours follow, under names that are not taken.
function csvColumns(corpus) {
  const columns = corpus.columns.map(({ name, cells }) => ({ name, of: (row) => cells?.[row.place] ?? row.text }));
  const add = (wanted, of) => {
    let name = wanted;
    while (columns.some((column) => column.name.toLowerCase() === name)) name = `report_${name}`;
    columns.push({ name, of });
  };
  const nameOf = (number) => corpus.classes[number]?.name ?? "";
  if (corpus.columns.every(({ cells }) => cells)) add("text", (row) => row.text);
  if (!corpus.columns.length && corpus.rows.some((row) => row.label !== null)) add("label", (row) => row.label ?? "");
  add("row", (row) => row.number);
  if (corpus.rows.some((row) => row.verdict)) add("predicted", (row) => (row.predicted < 0 ? "" : row.verdict));
  else {
    add("predicted", (row) => nameOf(row.predicted));
    add("probability", (row) => (row.predicted < 0 ? "" : row.confidence));
  }
  return columns;
}

export function saveCsv(corpus, rows) {
  const columns = csvColumns(corpus);
  const records = [columns.map(({ name }) => name), ...rows.map((row) => columns.map(({ of }) => of(row)))];
  const lines = records.map((cells) => `${cells.map(csvCell).join(",")}\n`);
  const download = document.createElement("a");
  download.href = URL.createObjectURL(new Blob([BYTE_ORDER_MARK, ...lines], { type: "text/csv" }));
  download.download = "texts.csv";
  download.click();
  setTimeout(() => URL.revokeObjectURL(download.href), 60_000);
}
