// This side of the protocol in internal/transport/process/doc.go. The engine has every rule, and this only makes calls.
"use strict";

const { spawnSync } = require("node:child_process");
const { writeSync } = require("node:fs");
const { Socket } = require("node:net");
const path = require("node:path");
const { inspect, types } = require("node:util");
const { beginDigest } = require("./digest.js");
const ending = require("./ending.js");
const { Fatal, Later, Reject, RetryAfter, Skip } = require("./index.js");
const { Memory, Unwritable, line, parse, stringify } = require("./json.js");
const script = require("./script.js");
const { Slice } = require("./slice.js");
const { calls, flows, jobs } = require("./state.js");
const { Returned, fieldsOf, revive } = require("./types.js");

const protocol = 1;
const [requests, answers] = [3, 4];
const maxAnswerMiB = 256;

/**
 * @typedef {import("./state").Job} Job
 * @typedef {import("./slicelane").Record} Record
 * @typedef {{output?: unknown, outputs?: unknown[]} & Partial<import("./slice").Said>} Result
 * @typedef {{call: number, job: string, setup?: boolean, records?: number, until: number, parallel?: boolean, nan?: boolean, batch: string, slice: number, attempt: number, params?: {}, token?: string}} Request
 */

/** Whether work that a call has left behind has failed. No call starts after that. */
let strayFailed = false;

/** @param {string} message */
function send(message) {
  const bytes = Buffer.from(message);
  for (let at = 0; at < bytes.length; ) at += writeSync(answers, bytes, at);
}

/**
 * Returns the error with its place on the first line, and then its stack without this library's frames or Node's.
 * @param {unknown} error
 */
function describe(error) {
  const lines = inspect(error).split("\n");
  const ours = (/** @type {string} */ text) => /^\s+at /.test(text) && (text.includes(__dirname) || /\bnode:/.test(text));
  const stack = lines.filter((text) => !ours(text) || text.endsWith("{")).map((text) => (ours(text) ? "{" : text));
  const place = stack.find((text) => /^\s+at .*:\d+:\d+/.test(text) && !text.includes("node_modules"))?.match(/([^/]+:\d+):\d+\)?( \{)?$/);
  const cause = error instanceof Error && error.cause instanceof Error ? `: ${error.cause.message}` : ""; // "fetch failed" alone says nothing
  return `${(String(error instanceof Error ? error : lines[0]) + cause).split("\n")[0]}${place ? ` (${place[1]})` : ""}\n${stack.join("\n")}`;
}

/**
 * Its record may count as done already, so only the engine can say what follows.
 * @param {string} what
 * @param {unknown} error
 */
function failStray(what, error) {
  const text = `the call for line ${calls.getStore()?.line ?? "?"} has left ${what}, and that has failed: ${describe(error)}`;
  console.error(text);
  if (!strayFailed) send(line({ failed: text.split("\n")[0] }));
  strayFailed = true;
}

/** @param {unknown} error */
function failure(error) {
  if (error instanceof Reject) return { outcome: "reject", error: error.message };
  if (error instanceof Skip) return { outcome: "skip" };
  if (error instanceof RetryAfter) return { outcome: "wait", error: error.message, seconds: Number.isFinite(error.seconds) ? error.seconds : 1 };
  if (error instanceof Later) return { outcome: "later", token: error.token, seconds: Number.isFinite(error.seconds) ? error.seconds : 1 };
  if (error instanceof Fatal) return { outcome: "stop", error: error.message };
  return { outcome: "error", error: describe(error) };
}

/** @param {Iterable<unknown> | AsyncIterable<unknown>} values */
async function collect(values) {
  const outputs = [];
  for await (const value of values) outputs.push(value);
  return outputs;
}

/**
 * @param {Job} job
 * @param {Slice} slice
 * @returns {Promise<Result>}
 */
async function callWhole(job, slice) {
  const result = (await job.handler(slice)) ?? [];
  if (typeof result !== "object" || !(result[Symbol.iterator] ?? result[Symbol.asyncIterator])) {
    return { unfit: "a per-slice job returns an array of outputs, or nothing" };
  }
  // All are awaited together, or a promise that failed before its turn would end the process.
  const outputs = await collect(Array.isArray(result) ? await Promise.all(result) : result);
  return { outputs, ...Slice.close(slice) };
}

/**
 * @param {Job} job
 * @param {Request} request
 * @param {Record[]} records
 * @param {(output: unknown) => string} spell
 * @returns {Promise<Result>}
 */
async function call(job, request, records, spell) {
  if (request.setup) return { output: void (await job.options.setup?.()) };
  if (job.per === "slice") return callWhole(job, new Slice(records, spell));
  const output = await job.handler(records[0]);
  return types.isGeneratorObject(output) ? { outputs: await collect(output) } : { output };
}

/**
 * Returns the answer of a handler that has returned. A fault in its result is no error, since that would repeat the call.
 * @param {number} call
 * @param {Result} result
 * @param {[string, string][]} totals
 * @param {Memory} memory
 * @param {Returned} returned
 */
function done(call, { output, outputs, texts = {}, unfit, ...verdicts }, totals, memory, returned) {
  try {
    if (unfit) throw new Unwritable(unfit);
    const emitted = Object.entries(texts).map(([place, some]) => `"${place}":[${some}]`);
    const result = outputs ? `"emitted":{${emitted}},${stringify({ outputs }, memory).slice(1, -1)}` : `"output":${stringify(output ?? null, memory)}`;
    for (const one of outputs ?? [output]) returned.note(one, memory);
    const more = stringify({ ...verdicts, types: returned.take(), totals: totals.length ? totals : undefined }).slice(1);
    const message = `{"call":${call},${result}${more === "}" ? "" : ","}${more}\n`;
    if (Buffer.byteLength(message) > maxAnswerMiB << 20) throw new Unwritable(`the result is over ${maxAnswerMiB} MiB: return less, or lower --slice-size`);
    return message;
  } catch (error) {
    return line({ call, outcome: "reject", acted: true, error: error instanceof Unwritable ? error.message : String(error), totals });
  }
}

/**
 * Makes a request's calls in order.
 * @param {Job} job
 * @param {Request} request
 * @param {string[]} lines
 */
async function run(job, request, lines) {
  const attempt = { batch: request.batch, slice: request.slice, number: request.attempt, params: request.params ?? {}, token: request.token ?? "" };
  const fields = fieldsOf(job.options.fields);
  const returned = new Returned(fields);
  const valueOf = (/** @type {unknown} */ value) => (fields ? revive({ type: "struct", of: fields }, value) : value);
  for (const [n, texts] of (request.setup || job.per === "slice" ? [lines] : lines.map((text) => [text])).entries()) {
    const isLate = (n > 0 || request.parallel) && Date.now() >= request.until * 1000;
    if (isLate || (strayFailed && !request.setup)) return send(line({ call: request.call, outcome: "unstarted" }));
    /** @type {[string, string][]} */
    const totals = [];
    const memory = new Memory(request.nan);
    const spell = (/** @type {unknown} */ output) => {
      const text = stringify(output, memory);
      returned.note(output, memory);
      return text;
    };
    /** @type {import("./state").Call} */
    const context = { attempt, totals, setup: request.setup };
    let message;
    try {
      const records = texts.map((text) => parse(text, memory)).map(([value, id, number, line, file]) => ({ value: valueOf(value), id, number, line, file }));
      context.line = records[0]?.line;
      const result = await calls.run(context, call, job, request, records, spell);
      message = done(request.call, result, totals, memory, returned);
    } catch (error) {
      const answer = failure(error);
      message = line({ call: request.call, ...answer, totals });
      if (answer.outcome !== "reject" && answer.outcome !== "skip") return send(message);
    } finally {
      context.answered = true;
      if (request.setup) ending.setUp();
    }
    send(message);
  }
}

/** @param {string} file */
async function load(file) {
  const module = await script.load(file);
  /** @type {Map<Job, string>} */
  const names = new Map();
  const exported = typeof module.default === "object" ? module.default : {}; // all of a CommonJS file's
  const values = { ...exported, ...module };
  for (const [key, value] of Object.entries(values)) {
    const job = jobs.get(/** @type {object} */ (value));
    const unnamed = key === "default" || key === "module.exports";
    if (job && !(unnamed && names.has(job))) names.set(job, job.options.name ?? (unnamed ? job.handler.name || path.parse(file).name : key));
  }
  /** A step need not be exported. */
  const nameOf = (/** @type {object} */ step) => {
    const job = /** @type {Job} */ (jobs.get(step));
    const name = names.get(job) ?? job.options.name ?? script.placeOf(step)?.name ?? job.handler.name;
    if (!name) throw new TypeError("a step of a flow has no name: export it, or give it the option name");
    names.set(job, name);
    return name;
  };
  const defined = [...new Set(Object.values(values))].flatMap((value) => flows.get(value) ?? []);
  const listed = defined.map(({ name, steps }) => ({ name, steps: steps.map(nameOf) }));
  return { found: new Map([...names].map(([job, name]) => [name, job])), listed, steps: defined.flatMap(({ steps }) => steps) };
}

/**
 * Returns what a job's digest need not cover: the other steps of the file's flows.
 * @param {Job} job
 * @param {object[]} steps
 */
function othersThan(job, steps) {
  return steps.flatMap((step) => {
    const [other, place] = [jobs.get(step), script.placeOf(step)];
    return other && other.handler !== job.handler && place?.bound ? [{ variable: place.bound, handler: other.handler }] : [];
  });
}

/**
 * @param {any} error
 * @param {string} file
 */
function describeLoad(error, file) {
  if (error?.code === "ERR_UNKNOWN_FILE_EXTENSION" && /\.[cm]?ts$/.test(file)) {
    return `Node ${process.version} cannot run TypeScript: use 22.18 or later, or compile the file first`;
  }
  if (error instanceof SyntaxError && /^Named export '(Record|Options|Attempt|Param)'.*'slicelane'/.test(error.message)) {
    return `${error.message.split(".")[0]}: that is a type, so write it with import type`;
  }
  if (error instanceof SyntaxError && !error.stack?.includes(path.basename(file))) { // import() keeps the place to itself
    const checked = spawnSync(process.execPath, ["--check", file], { encoding: "utf8" }).stderr.split("\n    at ")[0];
    if (checked.includes(error.message)) return `${error} (${path.basename(checked.split("\n")[0])})\n${checked}`;
  }
  return describe(error);
}

/** @param {Job} job */
function descriptionOf({ per, options: { fields, output, ...options } }) {
  return { per, options: { ...options, name: undefined, setup: undefined }, fields: fieldsOf(fields), output: fieldsOf(output) };
}

/** @param {string} file */
exports.serve = async (file) => {
  process.on("SIGTERM", () => {}); // A service manager signals every process. The engine then lets calls finish, and ends this one itself.
  const digests = process.argv.splice(1, Infinity, file).includes("--digest");
  let found;
  try {
    const endDigest = digests ? beginDigest(file) : undefined;
    ending.watch();
    const loaded = await load(file);
    found = loaded.found;
    const codeOf = endDigest?.();
    const described = [...found].map(([name, job]) => ({ name, ...descriptionOf(job), code: codeOf?.(othersThan(job, loaded.steps)) }));
    send(line({ protocol, jobs: [...described, ...loaded.listed] }));
  } catch (error) {
    send(line({ protocol, error: describeLoad(error, file) }));
    process.exit(1);
  }
  calls.serving = true;
  process.on("unhandledRejection", (error) => failStray("a promise that was not awaited", error));
  process.on("uncaughtExceptionMonitor", (error) => calls.getStore()?.answered && failStray("a callback", error));
  /** @type {Request | undefined} */
  let request;
  /** @type {string[]} */
  let lines = [];
  let rest = "";
  for await (const chunk of new Socket({ fd: requests, writable: false }).setEncoding("utf8")) {
    const whole = chunk.split("\n"); // readline would also split at U+2028
    whole[0] = rest + whole[0];
    rest = whole.pop();
    for (const text of whole) {
      if (request) lines.push(text);
      request ??= /** @type {Request} */ (JSON.parse(text));
      if (lines.length === (request.records ?? 0)) {
        void run(/** @type {Job} */ (found.get(request.job)), request, lines);
        [request, lines] = [undefined, []];
      }
    }
  }
  ending.end();
};
