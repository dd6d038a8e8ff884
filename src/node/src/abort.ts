// An `AbortSignal` as the library's cancel flag.

import { LexmapError } from "./error";
import { addon, type Flag } from "./native";

export function cancelled(signal: AbortSignal): LexmapError {
  return new LexmapError({ kind: "cancelled", message: "the call was cancelled" }, { cause: signal.reason });
}

interface Watch {
  flag: Flag;
  waiting: Set<() => void>;
}

/** Calls that share a signal share a listener, since Node.js prints a warning at the eleventh. */
const watches = new WeakMap<AbortSignal, Watch>();

function watch(signal: AbortSignal): Watch {
  if (signal.aborted) throw cancelled(signal);
  const known = watches.get(signal);
  if (known) return known;
  const made: Watch = { flag: new addon.Flag(), waiting: new Set() };
  signal.addEventListener("abort", () => {
    made.flag.set();
    for (const stop of made.waiting) stop();
  });
  watches.set(signal, made);
  return made;
}

/** The library decides the outcome, so that a change which has committed is never said to be cancelled. */
export function flagOf(signal?: AbortSignal): Flag | undefined {
  return signal && watch(signal).flag;
}

/** Stops waiting for what the library cannot cancel. */
export function untilAborted<T>(signal: AbortSignal | undefined, promise: Promise<T>): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const settled = promise.then(resolve, reject);
    const { waiting } = watch(signal);
    const stop = () => {
      reject(cancelled(signal));
    };
    waiting.add(stop);
    void settled.then(() => waiting.delete(stop));
  });
}
