// An answer's JSON as JavaScript's values.

import { randomUUID } from "node:crypto";

import { LexmapError } from "./error";
import type { Failure } from "./protocol";

const LONG_INTEGER = /[:,[]\s*-?\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** As `JSON.parse`, but an integer that a number cannot hold becomes a `bigint`. */
function parse(json: string): unknown {
  if (!LONG_INTEGER.test(json)) return JSON.parse(json);
  // Node.js 20 shows a reviver no number's digits, so they go through a string that no user can have written.
  const mark = randomUUID();
  const isUnsafe = (token: string) => /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token));
  const marked = json.replace(STRING_OR_NUMBER, (token) => (isUnsafe(token) ? `"${mark}${token}"` : token));
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}

/** Throws the answer's error, if it has one. */
export function decode(json: string, signal?: AbortSignal): unknown {
  // The protocol's `id` comes first, and has no use here.
  const answer = parse(json.startsWith('{"id":null,') ? `{${json.slice(11)}` : json) as { error?: Failure };
  if (!answer.error) return answer;
  throw new LexmapError(answer.error, signal?.aborted ? { cause: signal.reason } : undefined);
}
