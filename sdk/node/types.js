// The types of internal/transport/process/doc.go: those that a job declares, the values that they give, and those that its outputs show.
"use strict";

const { Decimal, placeOf, spellDate } = require("./json.js");

/**
 * @typedef {{name?: string, type?: string, of?: Field[], optional?: boolean}} Field
 * @typedef {import("./options").Type} Type
 */

/**
 * @param {Type} type
 * @returns {Field}
 */
function fieldOf(type) {
  if (typeof type === "string") return { type };
  if (Array.isArray(type) && type.length === 1) return { type: "list", of: [{ ...fieldOf(type[0]), optional: true }] };
  if (Array.isArray(type) || typeof type !== "object") throw new TypeError(`${JSON.stringify(type)} is no type: give a name such as "string", [type] or an object of types`);
  return { type: "struct", of: fieldsOf(type) };
}

/**
 * @param {import("./options").Fields} [declared]
 * @returns {Field[] | undefined}
 */
function fieldsOf(declared) {
  return declared && Object.entries(declared).map(([key, type]) => ({ ...fieldOf(type), name: key.replace(/\?$/, ""), optional: key.endsWith("?") }));
}

/** @param {string} text */
function readDate(text) {
  const date = new Date(/T[^Z+-]*$/.test(text) ? `${text}Z` : text);
  spellDate(date, text);
  return date;
}

/** @type {{[kind: string]: (value: any) => unknown}} the types that JSON does not give as they are */
const leaves = {
  double: (value) => (typeof value === "string" ? Number(value.replace("Inf", "Infinity")) : Number(value)),
  decimal: (text) => new Decimal(text),
  bytes: (text) => Buffer.from(text, "base64"),
  date: readDate,
  timestamp: readDate,
};
Object.assign(leaves, { float: leaves.double, number: leaves.double, local_timestamp: readDate });

/**
 * Returns JavaScript's value for one that the engine has bound.
 * @param {Field} field
 * @param {any} value
 * @returns {unknown}
 */
function revive({ type = "", of = [] }, value) {
  if (value === undefined || value === null) return null;
  if (type === "list") return value.map((/** @type {unknown} */ element) => revive(of[0], element));
  if (type === "struct") return Object.fromEntries(of.map((field) => [field.name, revive(field, Object.hasOwn(value, field.name ?? "") ? value[field.name ?? ""] : null)]));
  return leaves[type.split("(")[0]]?.(value) ?? value;
}

/**
 * Returns a value's type, which has no name if the value does not tell it.
 * @param {any} value
 * @returns {Field}
 */
function shownBy(value) {
  if (typeof value === "number") return { type: "number" };
  if (typeof value === "bigint") return { type: "integer" };
  if (value instanceof Decimal) return { type: "decimal" };
  if (value instanceof Date) return { type: spellDate(value).includes("T") ? "timestamp" : "date" };
  if (Buffer.isBuffer(value)) return { type: "bytes" };
  if (value instanceof Float32Array) return { type: "list", of: [{ type: "float" }] };
  const isList = Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView));
  const element = isList ? shownBy(/** @type {any[]} */ (value).find((one) => one !== null && one !== undefined)) : {};
  return element.type ? { type: "list", of: [element] } : {};
}

/**
 * Reports a number that is as it was read, or a list of those. It has the input's type, if any.
 * @param {string} key
 * @param {unknown} value
 * @param {import("./json").Memory} memory
 * @returns {boolean}
 */
function isPassedOn(key, value, memory) {
  if (!Array.isArray(value)) return typeof value === "number" && memory.spellings.has(placeOf(key, value));
  return memory.lists.has(key) && value.some((one) => one !== null) && value.every((one, i) => one === null || isPassedOn(String(i), one, memory));
}

/** Finds the types in a request's outputs that JSON does not show. */
class Returned {
  /** @type {Map<string, string | undefined>} */
  #seen = new Map();
  /** @type {Field[]} */
  #untold = [];
  #fields;

  /** @param {Field[]} [fields] those that the job reads */
  constructor(fields = []) {
    this.#fields = new Map(fields.map((field) => [field.name, field]));
  }

  /**
   * @param {any} output
   * @param {import("./json").Memory} memory
   */
  note(output, memory) {
    const isRow = Object.prototype.toString.call(output) === "[object Object]" && !output.toJSON;
    for (const [name, value] of isRow ? Object.entries(output) : [["value", output]]) {
      const field = isPassedOn(name, value, memory) ? (this.#fields.get(name) ?? {}) : shownBy(value);
      if (field.type && this.#seen.get(name) !== field.type) {
        this.#seen.set(name, field.type);
        this.#untold.push({ ...field, name });
      }
    }
  }

  /** Returns those that are new since the last time, or nothing. */
  take() {
    return this.#untold.length ? this.#untold.splice(0) : undefined;
  }
}

module.exports = { Returned, fieldsOf, revive };
