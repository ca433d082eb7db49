// The menu, the search box and the filters. Each writes to the address, and shows what the address holds.
import { addressOfTexts, currentAddress, go, onAddress } from "./address.js";

const searchBox = document.getElementById("search");
const choices = [...document.querySelectorAll("#filters select")];
let isTyping = false;

function showView({ view, filters }) {
  const views = [...document.querySelectorAll(".view")];
  const current = views.find((section) => section.dataset.view === view) ?? views[0];
  for (const section of views) section.classList.toggle("current", section === current);
  const tabs = [...document.querySelectorAll("nav a")];
  const isOpen = (tab) => {
    const [name, query] = tab.hash.slice(1).split("?");
    return (
      name === current.dataset.view &&
      [...new URLSearchParams(query)].every(([key, value]) => filters.get(key) === value)
    );
  };
  const open = tabs.find(isOpen);
  for (const tab of tabs) tab.ariaCurrent = tab === open ? "page" : null;
}

function showFilters({ filters }) {
  const query = filters.get("q") ?? "";
  if (searchBox.value !== query) searchBox.value = query;
  for (const choice of choices) {
    choice.value = filters.get(choice.name) ?? "";
    choice.classList.toggle("chosen", choice.value !== "");
  }
}

function applyControl({ name, value }, replace) {
  const { filters } = currentAddress();
  for (const stale of ["row", "shown", name]) filters.delete(stale);
  if (value) filters.set(name, value);
  go(addressOfTexts(filters), replace);
}

// One search is one step for Back, however many keys it took.
function applySearch(event) {
  if (event.isComposing) return;
  applyControl(searchBox, isTyping);
  isTyping = true;
  scrollTo(0, 0);
}

// The filters in words, for a printed page, which has no controls.
export function describeFilters() {
  const chosen = choices.filter((choice) => choice.value);
  const parts = chosen.map(
    (choice) => `${choice.previousElementSibling.textContent}: ${choice.selectedOptions[0].text}`,
  );
  return [...(searchBox.value ? [`search: ${searchBox.value}`] : []), ...parts].join("; ");
}

export function startControls() {
  onAddress(showView);
  onAddress(showFilters);
  onAddress(() => {
    isTyping = false;
  });
  searchBox.addEventListener("input", applySearch);
  searchBox.addEventListener("compositionend", applySearch);
  searchBox.addEventListener("change", () => {
    isTyping = false;
  });
  for (const choice of choices) choice.addEventListener("change", () => applyControl(choice, false));
}
