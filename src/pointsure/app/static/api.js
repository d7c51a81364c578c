// Talking to the app. Every address starts with the token, as that of this script does.

const ROOT = new URL("../", import.meta.url);

export class Refusal extends Error {
  constructor(status, answer) {
    super(answer.message);
    this.status = status;
    this.answer = answer;
  }
}

export const address = (path) => new URL(path, ROOT).href;

export async function fetched(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Refusal(0, { message: "The app does not answer. It may have been stopped." });
  });
  if (response.ok) return response;
  const isJson = response.headers.get("content-type") === "application/json";
  throw new Refusal(response.status, isJson ? await response.json() : { message: await response.text() });
}

export async function ask(path, body, method = body ? "POST" : "GET") {
  return (await fetched(address(path), { method, body: body && JSON.stringify(body) })).json();
}
