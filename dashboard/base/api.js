// Asks the daemon's JSON API.
import {queryText} from "./route.js";
import {currentToken} from "./token.js";

const PATIENCE_MS = 30000;

// status is HTTP's, or 0 if the daemon itself gave no answer.
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

// path is a list, such as ["jobs", "42"]. Throws an ApiError.
export async function ask(path, query = {}, method = "GET") {
  const token = currentToken();
  const url = `api/v1/${path.map(encodeURIComponent).join("/")}`;
  let response, body;

  if (!token) throw new ApiError(401, "");
  try {
    response = await fetch(url + queryText(query), {
      method,
      headers: {Authorization: `Bearer ${token}`},
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    body = await response.json();
  } catch {
    throw new ApiError(0, "jobpulsed does not answer");
  }
  if (!response.ok)
    throw new ApiError(response.status, body?.error ?? response.statusText);
  return body;
}
