// Places in the dashboard, which live in the address's fragment.

// "?a=1", or nothing. Empty values are left out.
export function queryText(query) {
  const given =
      Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

export function placeOf(path, query = {}) {
  return `#/${path.map(encodeURIComponent).join("/")}${queryText(query)}`;
}

// An id alone may stand for several attempts, and for jobs of several users.
export function jobPlace({id, attempt, uid}) {
  return placeOf(["jobs", id], {attempt, user: uid});
}

function decodePart(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

// {path: ["jobs", "42"], query: {attempt: "1"}}
export function currentPlace() {
  const [, path, query] = /^#?([^?]*)(.*)$/s.exec(location.hash);

  return {
    path: path.split("/").filter(Boolean).map(decodePart),
    query: Object.fromEntries(new URLSearchParams(query)),
  };
}

// Changes the address, without opening the page anew.
export function replaceQuery(query) {
  history.replaceState(null, "", placeOf(currentPlace().path, query));
}
