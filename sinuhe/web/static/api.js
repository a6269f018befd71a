// Requests to the server. The key is kept for as long as the tab is open.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const savedKey = () => sessionStorage.getItem("api_key");
export const saveKey = (key) => sessionStorage.setItem("api_key", key);

// GET without `content`, and POST with it.
export async function ask(path, content, signal) {
  const request = content && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...content, api_key: savedKey() }),
  };
  const response = await fetch(path, { ...request, signal }).catch((error) => {
    throw signal?.aborted ? error : new Refusal("The server does not answer. Is sinuhe serve still running?");
  });
  if (response.ok) return response.json();
  const answer = await response.json().catch(() => ({}));
  throw new Refusal(answer.error ?? `The server answered with status ${response.status}.`, response.status);
}
