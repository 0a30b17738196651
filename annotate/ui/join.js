// Exchanges a token for the cookie, which only a route can set. With none, it loads the page afresh.

export function mount(_, { token }) {
  if (token) location.replace(new URL(`../join/${token}`, import.meta.url));
  else location.reload();
}
