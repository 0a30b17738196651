// Talking to the routes in annotate/api.py.

const TIMEOUT_MS = 40000; // longer than the database waits for its lock
const UNREACHED = "The server cannot be reached.";
export const AFTER_DRAWING_MS = 25; // a request waits this long, so that the next item is drawn first

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.unreached = !status;
    this.denied = status === 403;
    this.passing = !status || status >= 500; // the same request may work later
  }
}

export function connect(person) {
  return async (name, body = {}) => {
    let response, answer;
    try {
      response = await fetch(new URL(`../api/${name}`, import.meta.url), {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ person, ...body }, wellFormed),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      answer = await response.text();
    } catch {
      throw new ApiError(UNREACHED, 0);
    }
    try {
      answer = JSON.parse(answer);
    } catch {
      // Only a proxy's "bad gateway" and the like mean that the server is away.
      const isAway = [502, 503, 504].includes(response.status);
      throw new ApiError(isAway ? UNREACHED : `The server gave an unexpected answer (${response.status}).`, isAway ? 0 : 500);
    }
    if (!response.ok) throw new ApiError(answer.error, response.status);
    return answer;
  };
}

// Half of a pasted emoji would make the server refuse every label that travels with it.
function wellFormed(_, value) {
  return typeof value === "string" && value.toWellFormed ? value.toWellFormed() : value;
}
