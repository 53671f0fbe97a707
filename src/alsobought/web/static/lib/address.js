// The page's state lives in its address, as #view?name=value. That part never reaches a server.

import { useEffect, useRef, useState } from "vendor/preact.js";

const SETTLE_MS = 150; // browsers limit how often an address may change

function read() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { view, params: new URLSearchParams(query) };
}

export function link(view, params = {}) {
  const query = new URLSearchParams(params).toString();
  return `#${view}${query && `?${query}`}`;
}

function changed(params, changes) {
  const next = new URLSearchParams(params);
  for (const [name, values] of Object.entries(changes)) {
    next.delete(name);
    for (const value of [values].flat())
      if (value != null && value !== "") next.append(name, value);
  }
  return next;
}

/**
 * Returns the view, its params, and `update(changes)`, in which null removes a param.
 * With `{ step: true }`, the browser's Back button undoes the change.
 */
export function useAddress(home) {
  const [state, setState] = useState(read);
  const latest = useRef(state);
  const timer = useRef();
  const show = (next) => setState((latest.current = next));
  const href = () => link(latest.current.view || home, latest.current.params);

  useEffect(() => {
    const follow = () => {
      clearTimeout(timer.current);
      if (read().view !== latest.current.view) scrollTo(0, 0);
      show(read());
    };
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);

  function update(changes, { step = false } = {}) {
    clearTimeout(timer.current);
    if (step) history.replaceState(null, "", href());
    show({ view: latest.current.view, params: changed(latest.current.params, changes) });
    if (step) history.pushState(null, "", href());
    else timer.current = setTimeout(() => history.replaceState(null, "", href()), SETTLE_MS);
  }
  return { ...state, update };
}
