// Makes elements. Users' text enters the page only through these, as text nodes and as attributes' values.

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function anchor(address, className, ...children) {
  const made = element("a", className, ...children);
  made.href = address;
  return made;
}

export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

// A score's size, as sentjax.render.marks.strength writes it.
export function strength(score, isEstimate) {
  const size = Math.abs(score);
  const prefix = isEstimate ? "≈" : "";
  if (size === 0) return `${prefix}0`;
  if (size < 1e-4) return prefix + size.toExponential(1);
  return prefix + size.toFixed(Math.max(2, 1 - Math.floor(Math.log10(size))));
}

// A browser may draw Chinese in Japanese forms unless it is told.
export function languageOf(text) {
  const opening = text.slice(0, 1000);
  return 5 * (opening.match(/\p{Script=Han}/gu)?.length ?? 0) > opening.length ? "zh" : "";
}
