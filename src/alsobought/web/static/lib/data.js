// The shop's data: from the service, or in a report from the page itself.

import { useEffect, useState } from "vendor/preact.js";

const given = JSON.parse(document.getElementById("given").textContent);
const KEY = "alsobought.key";
const kept = new Map();

export const isReport = "overview" in given;

export class KeyNeeded extends Error {}

/** Keeps the API key until the tab closes. */
export const keepKey = (key) => sessionStorage.setItem(KEY, key);

/** Asks the service. With a body, the request is a POST. */
export async function ask(route, body) {
  const key = given.locked && sessionStorage.getItem(KEY);
  if (given.locked && !key) throw new KeyNeeded("");
  const response = await fetch(`explorer/${route}`, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
  }).catch(() => {
    throw new Error("The service does not answer. Check that it is still running.");
  });
  if (response.status === 401) throw new KeyNeeded("That key is not the right one.");
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(detail ?? `The service answered with error ${response.status}.`);
}

/** Gets the overview or the rules, once. */
export async function get(route) {
  if (!kept.has(route)) kept.set(route, isReport ? given[route] : await ask(route));
  return kept.get(route);
}

/** Calls `load` whenever an input changes. The last value stays until the next one comes. */
export function useLoaded(load, inputs) {
  const [result, setResult] = useState({});
  const [attempt, setAttempt] = useState(0);
  const request = JSON.stringify([attempt, inputs]);
  useEffect(() => {
    let wanted = true;
    load().then(
      (value) => wanted && setResult({ request, value }),
      (error) => wanted && setResult({ request, error }),
    );
    return () => (wanted = false);
  }, [request]);
  return { ...result, busy: result.request !== request, retry: () => setAttempt(attempt + 1) };
}
