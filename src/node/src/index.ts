// The package's interface. Each method is one request of the protocol, and takes its keys as options.

import { Connection } from "./connection";
import { document, members, TypedFields } from "./encode";
import { invalid } from "./error";
import { check, type Documents, Part } from "./parts";
import type * as protocol from "./protocol";
import type { Id, Input, Stored } from "./values";

export { LexmapError } from "./error";
export type { Documents } from "./parts";
export type { Filter, Hit, OpenOptions, PutAnswer, Snippet, StatsAnswer, SyncAnswer } from "./protocol";
export type * from "./values";

export interface Abortable {
  /** Cancels the call, which then rejects with the kind `cancelled` and changes nothing. */
  signal?: AbortSignal;
}

/** A request's keys, less those that are arguments. */
type Keys<Request, Arguments extends string = never> = Omit<Request, "id" | "op" | Arguments> & Abortable;

/** A `count` has no hits. */
export type Results = protocol.SearchAnswer & { hits: protocol.Hit[] };
export type SearchOptions = Keys<protocol.SearchRequest, "text" | "utf16">;
export type PutOptions = Keys<protocol.PutRequest, "documents" | "dates" | "embeddings">;
export type Selection = Keys<protocol.DeleteRequest>;
export type ChangeOptions = Pick<Selection, "dry_run" | "metadata" | "signal">;
export type Change =
  | (Omit<protocol.PutRequest, "documents"> & { documents: readonly Input[] })
  | protocol.UpdateRequest
  | protocol.DeleteRequest;

function request(...parts: string[]): string {
  return `{${parts.filter(Boolean).join()}}`;
}

/** A list is of ids. */
function selecting(selection: readonly Id[] | Selection): Selection {
  return Array.isArray(selection) ? { ids: selection } : (selection as Selection);
}

function setting(set: unknown): string {
  const typed = new TypedFields();
  return `"set":${document(set, typed)},${typed.members()}`;
}

function change(keys: Change): string {
  if (keys.op === "update") {
    const { set, ...rest } = keys;
    return request(setting(set), members(rest));
  }
  if (keys.op !== "put") return request(members(keys));
  const { documents, ...rest } = keys;
  check(documents);
  const part = new Part();
  for (const value of documents) part.add(value);
  return request(part.take(), members(rest));
}

/** An index in a folder. Each call sees the latest commit, whichever process or thread made it. */
export class Index {
  #connection = new Connection();

  private constructor() {
    // `open` makes one.
  }

  /** Opens the index at `path`, or creates it. */
  static async open(path: string, options: protocol.OpenOptions = {}): Promise<Index> {
    if (typeof path !== "string") throw invalid("the path must be a string");
    const index = new Index();
    await index.#connection.open(path, request(members(options)));
    return index;
  }

  /** With a null for the text, it lists the documents that the filters keep. */
  async search(text: string | null, options: SearchOptions = {}): Promise<Results> {
    if (typeof text !== "string" && (text as unknown) !== null)
      throw invalid("the text must be a string, or null for none");
    const results = await this.#ask<protocol.SearchAnswer>(
      "read",
      `"op":"search","utf16":true,"text":${JSON.stringify(text)}`,
      options,
    );
    results.hits ??= [];
    return results as Results;
  }

  /** Each document as it was put, or null if there is none with its id. */
  async get(ids: readonly Id[], options: Abortable = {}): Promise<(Stored | null)[]> {
    const { documents } = await this.#ask<protocol.GetAnswer>(
      "read",
      members({ op: "get", ids, source: true }),
      options,
    );
    return documents.map((found) => found?.source ?? null);
  }

  /**
   * Adds or replaces documents, all in one commit. An iterable is read a little at a time, while
   * other writers wait. The answer has the `ids` only for an array.
   */
  async put(documents: Documents, options: PutOptions = {}): Promise<protocol.PutAnswer> {
    check(documents);
    return this.#connection.put(documents, request(members(options, "signal")), options.signal);
  }

  /** Sets fields of the selected documents, and counts those. A null removes a field. */
  async update(
    selection: readonly Id[] | Selection,
    set: Input,
    options: ChangeOptions = {},
  ): Promise<number> {
    const head = `"op":"update",${setting(set)}`;
    return (await this.#ask<protocol.UpdateAnswer>("write", head, selecting(selection), options)).updated;
  }

  /** Deletes the selected documents, and counts them. */
  async delete(selection: readonly Id[] | Selection, options: ChangeOptions = {}): Promise<number> {
    const head = '"op":"delete"';
    return (await this.#ask<protocol.DeleteAnswer>("write", head, selecting(selection), options)).deleted;
  }

  /** Makes puts, updates and deletes one commit, or none. */
  async batch(
    changes: readonly Change[],
    options: Keys<protocol.BatchRequest, "requests"> = {},
  ): Promise<protocol.BatchAnswer["answers"]> {
    const head = `"op":"batch","requests":[${changes.map(change).join()}]`;
    return (await this.#ask<protocol.BatchAnswer>("write", head, options)).answers;
  }

  /** Makes the index mirror a folder. */
  async sync(
    folder: string,
    options: Keys<protocol.SyncRequest, "folder"> = {},
  ): Promise<protocol.SyncAnswer> {
    return this.#ask("write", members({ op: "sync", folder }), options);
  }

  /** Gives fields another kind or drops them, and counts the documents that changed. */
  async alter(options: Keys<protocol.AlterRequest>): Promise<number> {
    return (await this.#ask<protocol.AlterAnswer>("write", '"op":"alter"', options)).altered;
  }

  async stats(options: Abortable = {}): Promise<protocol.StatsAnswer> {
    return this.#ask("read", '"op":"stats"', options);
  }

  /** Merges all segments into one. */
  async merge(options: Keys<protocol.CompactRequest> = {}): Promise<protocol.StatsAnswer> {
    return this.#ask("write", '"op":"merge"', options);
  }

  /** Erases what was deleted from the index's files. */
  async purge(options: Keys<protocol.CompactRequest> = {}): Promise<protocol.StatsAnswer> {
    return this.#ask("write", '"op":"purge"', options);
  }

  /** Reads every byte, and rejects with the kind `damaged` if any is wrong. */
  async check(): Promise<void> {
    await this.#ask("readAside", '"op":"check"', {});
  }

  /** Copies the latest commit to a new folder. */
  async backup(dest: string): Promise<protocol.StatsAnswer> {
    return this.#ask("readAside", members({ op: "backup", dest }), {});
  }

  /** The telling words of a `document`, which is an id, or of a `text`. */
  async keywords(options: Keys<protocol.MiningRequest>): Promise<protocol.KeywordsAnswer["keywords"]> {
    return (await this.#ask<protocol.KeywordsAnswer>("read", '"op":"keywords"', options)).keywords;
  }

  /** Its most telling sentences. */
  async summarize(options: Keys<protocol.MiningRequest>): Promise<string[]> {
    return (await this.#ask<protocol.SummarizeAnswer>("read", '"op":"summarize"', options)).sentences;
  }

  /** Each of its terms, with its TF-IDF weight. */
  async vectors(options: Keys<protocol.MiningRequest, "k">): Promise<Record<string, number>> {
    return (await this.#ask<protocol.VectorsAnswer>("read", '"op":"vectors"', options)).weights;
  }

  /** The documents whose words are most like its own. */
  async similar(options: Keys<protocol.SimilarRequest>): Promise<protocol.Hit[]> {
    return (await this.#ask<Results>("read", '"op":"similar"', options)).hits;
  }

  /** Its label, by the `label` field of its neighbours or by a saved `model`. */
  async classify(options: Keys<protocol.ClassifyRequest>): Promise<protocol.ClassifyAnswer> {
    return this.#ask("read", '"op":"classify"', options);
  }

  /** Waits for the calls that have been made, and for the background merges. Later calls are refused. */
  close(): Promise<void> {
    return this.#connection.close();
  }

  #ask<Answer>(way: "read" | "readAside" | "write", head: string, ...options: Abortable[]): Promise<Answer> {
    return this.#connection[way](
      request(head, ...options.map((keys) => members(keys, "signal"))),
      options.find((keys) => keys.signal)?.signal,
    ) as Promise<Answer>;
  }
}
