// Exchanges a token for the cookie, which only a route can set.

export function mount(_, { token }) {
  location.replace(new URL(`../join/${token}`, import.meta.url));
}
