// Makes the scored words of a text reachable: Tab visits each text once, and the arrow keys move among its words.
const WORD = ".text [data-tip]";
const TIP_REACH = 80; // Pixels that a tooltip may need on each side of its word.

function wordAfterKey(key, words, current) {
  const forwards = getComputedStyle(current).direction === "rtl" ? -1 : 1;
  const place = words.indexOf(current);
  const places = { ArrowRight: place + forwards, ArrowLeft: place - forwards, Home: 0, End: words.length - 1 };
  return words[places[key]];
}

function moveAmongWords(event) {
  const current = event.target;
  if (!current.matches(WORD) || event.altKey || event.ctrlKey || event.metaKey) return;
  const words = [...current.closest(".text").querySelectorAll("[data-tip]")];
  const next = wordAfterKey(event.key, words, current);
  if (!next) return;
  event.preventDefault();
  next.focus();
}

// The word that has the focus is its text's one stop for Tab, and is read out with its score.
function rememberWord({ target }) {
  if (!target.matches(WORD)) return;
  target.closest(".text").querySelector('[tabindex="0"]').tabIndex = -1;
  target.tabIndex = 0;
  target.setAttribute("aria-description", target.dataset.tip);
}

function keepTipOnCard({ target }) {
  if (!target.matches(WORD)) return;
  const word = target.getBoundingClientRect();
  const text = target.closest(".text").getBoundingClientRect();
  const middle = (word.left + word.right) / 2;
  if (middle - text.left < TIP_REACH) target.dataset.edge = "left";
  else if (text.right - middle < TIP_REACH) target.dataset.edge = "right";
  else delete target.dataset.edge;
}

document.addEventListener("keydown", moveAmongWords);
document.addEventListener("focusin", rememberWord);
document.addEventListener("focusin", keepTipOnCard);
document.addEventListener("pointerover", keepTipOnCard);
