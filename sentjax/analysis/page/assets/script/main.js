// Starts the report. The views that need no texts work at once, while those are unpacked.
import "../../../../render/assets/words.js";
import { startControls } from "./controls.js";
import { loadCorpus } from "./corpus.js";
import { startTexts } from "./texts.js";

// On paper nothing can be opened, so the lists are printed to their ends.
function printWholeLists() {
  const closed = [...document.querySelectorAll("details.rest:not([open])")];
  for (const list of closed) list.open = true;
  const closeAgain = () => {
    for (const list of closed) list.open = false;
  };
  addEventListener("afterprint", closeAgain, { once: true });
}

addEventListener("beforeprint", printWholeLists);
startControls();
startTexts(await loadCorpus());
