// Documents as the parts of a put, each small enough to write between two turns of the event loop.

import { untilAborted } from "./abort";
import { document, TypedFields } from "./encode";
import { invalid, LexmapError } from "./error";
import type { Input } from "./values";

export type Documents = Iterable<Input> | AsyncIterable<Input>;

const PART_LENGTH = 256 * 1024;

/** The keys `documents`, `dates` and `embeddings`. */
export class Part {
  #documents: string[] = [];
  #typed = new TypedFields();
  #length = 0;
  #position = 0;

  /** Says whether the part is now full. */
  add(value: unknown): boolean {
    try {
      const json = document(value, this.#typed);
      this.#documents.push(json);
      this.#position += 1;
      return (this.#length += json.length) >= PART_LENGTH;
    } catch (error) {
      if (!(error instanceof LexmapError)) throw error;
      throw invalid(`${error.message}; this is documents[${String(this.#position)}]`);
    }
  }

  /** Its members, without braces. It is then empty. */
  take(): string {
    this.#length = 0;
    return `"documents":[${this.#documents.splice(0).join()}],${this.#typed.members()}`;
  }
}

export function isAsync(documents: Documents): documents is AsyncIterable<Input> {
  return Symbol.asyncIterator in Object(documents);
}

export function check(documents: unknown): void {
  if (
    typeof documents !== "object" ||
    !(Symbol.iterator in Object(documents) || isAsync(documents as Documents))
  ) {
    throw invalid("give the documents as an array or another iterable");
  }
}

/** Waits for `send` before it reads on, which bounds the memory. */
export async function sendParts(
  documents: Documents,
  send: (part: string) => Promise<void>,
  signal?: AbortSignal,
) {
  const part = new Part();
  const read = async () => {
    if (isAsync(documents)) {
      for await (const value of documents) {
        if (signal?.aborted) return;
        if (part.add(value)) await send(`{${part.take()}}`);
      }
    } else {
      for (const value of documents) if (part.add(value)) await send(`{${part.take()}}`);
    }
  };
  await untilAborted(signal, read());
  await send(`{${part.take()}}`);
}
