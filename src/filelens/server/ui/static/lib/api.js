// The JSON API and its token. The token stays in this tab: session storage is per port, unlike cookies.

const TOKEN_KEY = "filelens-token";
let report = () => {};

/** Moves a token out of the address bar, where it would be bookmarked or shared. */
export function adoptToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  sessionStorage.setItem(TOKEN_KEY, token);
  history.replaceState(null, "", "#search");
}

export const hasToken = () => sessionStorage.getItem(TOKEN_KEY) !== null;

/** `listener` hears "connected", "unreachable" or "refused" after each request. */
export function onConnection(listener) {
  report = listener;
}

async function request(path, options) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = { Authorization: `Bearer ${encodeURIComponent(token)}`, "Content-Type": "application/json" };
  let response;
  try {
    response = await fetch(`api/${path}`, { ...options, headers });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    report("unreachable");
    throw new Error("The server does not answer. Is filelens still running?");
  }
  const refused = response.status === 401 && token === sessionStorage.getItem(TOKEN_KEY);
  if (refused) sessionStorage.removeItem(TOKEN_KEY);
  report(refused ? "refused" : "connected");
  if (response.ok) return response.json();
  const failure = await response.json().catch(() => ({}));
  throw new Error(failure.error ?? `The server answered ${response.status} ${response.statusText}.`);
}

export const get = (path) => request(path, {});

export const post = (path, body, signal) => request(path, { method: "POST", body: JSON.stringify(body), signal });

/** A `post` that withdraws its previous request, which then resolves to null. */
export function latestOnly() {
  let controller;
  const send = async (path, body) => {
    send.cancel();
    const { signal } = (controller = new AbortController());
    try {
      const answer = await post(path, body, signal);
      return signal.aborted ? null : answer;
    } catch (error) {
      if (signal.aborted) return null;
      throw error;
    }
  };
  send.cancel = () => controller?.abort();
  return send;
}
