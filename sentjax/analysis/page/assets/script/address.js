// The address holds the whole view, as in #texts?q=late&predicted=negative, and everything is drawn from it.
const listeners = [];

export function currentAddress() {
  const [view, query] = location.hash.slice(1).split(/\?(.*)/s);
  return { view, filters: new URLSearchParams(query) };
}

export function addressOfTexts(filters) {
  const query = String(new URLSearchParams(filters));
  return query ? `#texts?${query}` : "#texts";
}

function announce() {
  for (const listener of listeners) listener(currentAddress());
}

// With `replace`, Back skips the address that is being left.
export function go(address, replace = false) {
  if (replace) history.replaceState(null, "", address);
  else if (address !== location.hash) history.pushState(null, "", address);
  announce();
}

export function onAddress(listener) {
  listeners.push(listener);
  listener(currentAddress());
}

function followLink(event) {
  const address = event.target.closest('a[href^="#"]')?.getAttribute("href");
  if (!address || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(address);
  scrollTo(0, 0);
}

document.addEventListener("click", followLink);
addEventListener("popstate", announce);
