// What the browser remembers for all tabs. Where it refuses to, as for some
// local files, a value lasts as long as the page.

const unsaved = new Map();

// Several daemons may share one origin behind a proxy.
function storageKey(name) {
  return `jobpulse ${location.pathname.replace(/[^/]*$/, "")} ${name}`;
}

export function recall(name) {
  try {
    return unsaved.get(name) ?? localStorage.getItem(storageKey(name));
  } catch {
    return null;
  }
}

// Null forgets.
export function remember(name, value) {
  try {
    if (value === null)
      localStorage.removeItem(storageKey(name));
    else
      localStorage.setItem(storageKey(name), value);
  } catch {
    unsaved.set(name, value);
  }
}

// Calls back when another tab changes the value.
export function whenRemembered(name, callback) {
  addEventListener("storage", (event) => {
    if (event.key === storageKey(name)) callback();
  });
}
