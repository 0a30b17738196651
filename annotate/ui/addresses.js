// @ts-check
// A page that opens fills in its task, version and models. Streamlit would make that a further step of the
// browser's history, and Back would then seem to do nothing.

const FILLED_IN = ["task", "version", "model", "against"];
const push = history.pushState.bind(history);

/** @param {URL} next */
function onlyFillsIn(next) {
  const now = new URL(location.href);
  const rest = new URLSearchParams(next.search);
  for (const name of FILLED_IN) if (!now.searchParams.has(name)) rest.delete(name);
  return next.pathname === now.pathname && `${rest}` === `${now.searchParams}`;
}

history.pushState = (state, unused, url) => {
  if (url && onlyFillsIn(new URL(url, location.href))) history.replaceState(state, unused, url);
  else push(state, unused, url);
};

export function mount() {}
