// JavaScript's values as JSON. `JSON.stringify` would drop or blank what it cannot write, and so turn
// `{ tenant: undefined }`, a Set or a promise into a filter that keeps everything.

import { types } from "node:util";

import { invalid } from "./error";

const MAX_DEPTH = 100;

/** To leave one of these out may widen a request, so an undefined one is a null, for the protocol to judge. */
const NARROWING = new Set(["filter", "filter_any", "query", "dry_run"]);

/** The keys of a request, without braces. Any other that is undefined is left out, and so is `but`. */
export function members(keys: object, but?: string): string {
  if (!isPlain(keys)) throw invalid(`the options must be a plain object, not ${nameOf(keys)}`);
  const given = Object.entries(keys).filter(
    ([key, value]) => (value !== undefined || NARROWING.has(key)) && key !== but,
  );
  return given.map(([key, value]) => `${JSON.stringify(key)}:${write(value ?? null, key, 0)}`).join();
}

/** The fields of some documents that hold a `Date` or a `Float32Array`, for which JSON has no type. */
export class TypedFields {
  dates = new Set<string>();
  embeddings = new Set<string>();

  /** As the keys of a request, without braces. */
  members(): string {
    return members({ dates: this.dates, embeddings: this.embeddings });
  }
}

export function document(value: unknown, typed: TypedFields): string {
  return isFlat(value) ? JSON.stringify(value) : write(value, "", 0, typed);
}

/** Whether `JSON.stringify`, which is several times as quick, writes it as `write` does. */
function isFlat(value: unknown): boolean {
  const isScalar = (item: unknown) =>
    typeof item === "string" || typeof item === "boolean" || Number.isFinite(item);
  return isPlain(value) && Object.values(value as object).every(isScalar);
}

function nameOf(value: unknown): string {
  if (typeof value !== "object" || value === null)
    return typeof value === "function" ? "a function" : String(value);
  return `an instance of ${(value.constructor as { name?: string } | undefined)?.name ?? "a class"}`;
}

function isPlain(value: unknown): boolean {
  const prototype: unknown = typeof value === "object" && value !== null && Object.getPrototypeOf(value);
  return prototype === null || (prototype !== false && Object.getPrototypeOf(prototype) === null);
}

/** `typed` is there only within a document, where an undefined member is a missing one. */
function write(value: unknown, field: string, depth: number, typed?: TypedFields): string {
  switch (typeof value) {
    case "string":
      return JSON.stringify(value);
    case "boolean":
    case "bigint":
      return String(value);
    case "number":
      if (Number.isFinite(value)) return String(value);
      if (typed && Number.isNaN(value)) return "null";
      break;
    case "object": {
      if (depth > MAX_DEPTH)
        throw invalid(`\`${field.split(".")[0] ?? ""}\` is nested too deeply, or contains itself`);
      const json = value === null ? "null" : writeObject(value, field, depth + 1, typed);
      if (json !== undefined) return json;
    }
  }
  throw invalid(`${field ? `\`${field}\`` : "a document"} cannot be ${nameOf(value)}`);
}

function writeObject(value: object, field: string, depth: number, typed?: TypedFields): string | undefined {
  if (isPlain(value)) return writeMembers(Object.entries(value), field, depth, typed);
  if (Array.isArray(value) || types.isSet(value)) {
    return `[${Array.from(value as Iterable<unknown>, (item) => write(item, field, depth, typed)).join()}]`;
  }
  if (types.isDate(value)) {
    if (Number.isNaN(value.getTime())) throw invalid(`\`${field}\` is an invalid date`);
    typed?.dates.add(field);
    return `"${value.toISOString()}"`;
  }
  if (types.isFloat32Array(value) || types.isFloat64Array(value)) {
    if (!value.every(Number.isFinite)) throw invalid(`\`${field}\` has a value that is not finite`);
    if (types.isFloat32Array(value)) typed?.embeddings.add(field);
    return `[${value.join()}]`;
  }
  if (types.isMap(value)) {
    return writeMembers(
      Array.from(value, ([key, item]) => [String(key), item]),
      field,
      depth,
      typed,
    );
  }
  if (ArrayBuffer.isView(value)) return undefined;
  if ("toJSON" in value && typeof value.toJSON === "function") {
    return write((value as { toJSON(): unknown }).toJSON(), field, depth, typed);
  }
  const isRecord = typed && Object.prototype.toString.call(value) === "[object Object]";
  return isRecord ? writeMembers(Object.entries(value), field, depth, typed) : undefined;
}

function writeMembers(
  entries: [string, unknown][],
  field: string,
  depth: number,
  typed?: TypedFields,
): string {
  let json = "";
  for (const [key, value] of entries) {
    if (value === undefined && typed) continue;
    json += `${json && ","}${JSON.stringify(key)}:${write(value, field ? `${field}.${key}` : key, depth, typed)}`;
  }
  return `{${json}}`;
}
