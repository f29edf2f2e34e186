// ask calls the server: a GET, or with a body a POST. It throws an error that can be shown. That has
// gone set if what was asked about is no longer there, stale if it has changed, and silent if nothing has answered.
export async function ask(path, body) {
  let response;
  try {
    response = await fetch(`api/${path}`, body && { method: "POST", body: JSON.stringify(body) });
  } catch {
    throw Object.assign(new Error("slicelane ui does not answer. Start it again, and this page goes on."), { silent: true });
  }
  if (response.ok) return response.json();
  const isJSON = response.headers.get("Content-Type") === "application/json";
  const message = isJSON ? (await response.json()).error : await response.text();
  throw Object.assign(new Error(message), { gone: response.status === 404, stale: response.status === 409 });
}

export const batchPath = (id) => `batches/${encodeURIComponent(id)}`;

let load;

// refresh loads what is shown again now, by the function that app.js has given.
export const refresh = () => load();
export const refreshWith = (given) => (load = given);

const LEAST_REST = 1000;
const REST_FACTOR = 20;

// keptFresh is for an answer that takes much reading. It returns a function to call at each refresh, with the question
// and a version of the batch. A new question is asked at once. The same one is asked again if the version has changed,
// but only after a rest, which is longer the longer it took. An empty question is not asked.
export function keptFresh(answer, fail) {
  let last = {};
  async function run(mine, isNew) {
    const began = Date.now();
    try {
      await answer({ question: mine.question, isNew, isWanted: () => last === mine });
    } catch (error) {
      mine.version = null; // it may work the next time
      if (last === mine) fail(error);
    }
    mine.restsUntil = Date.now() + Math.max(LEAST_REST, REST_FACTOR * (Date.now() - began));
  }
  return (question, version) => {
    const isNew = question !== last.question;
    if (isNew || (version !== last.version && Date.now() >= last.restsUntil)) {
      last = { question, version, restsUntil: Infinity };
      last.answered = question && run(last, isNew);
    }
    return last.answered;
  };
}

// versionOf changes whenever one of a batch's records may have.
export const versionOf = (view) => JSON.stringify([view.seen, view.records, view.slices, view.errors?.[0]?.latest.at]);
