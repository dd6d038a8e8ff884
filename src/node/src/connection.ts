// The order of an index's calls: reads run at once, and changes one after another.

import { cancelled, flagOf, untilAborted } from "./abort";
import { decode } from "./decode";
import { invalid } from "./error";
import { addon, type Flag } from "./native";
import { type Documents, isAsync, sendParts } from "./parts";
import type { PutAnswer } from "./protocol";

function ignore(): void {
  // The caller has the same promise, and so hears of any failure.
}

export class Connection {
  #handle = new addon.Handle();
  #lastTurn: Promise<unknown> = Promise.resolve();
  #running = 0;
  #onIdle = ignore;
  #closing?: Promise<void>;

  async open(path: string, options: string): Promise<void> {
    decode(await this.#handle.open(path, options));
  }

  read(request: string, signal?: AbortSignal): Promise<unknown> {
    return this.#run(signal, async (flag) => decode(await this.#handle.read(request, flag), signal));
  }

  /** For a long job that changes nothing. */
  readAside(request: string, signal?: AbortSignal): Promise<unknown> {
    return this.#run(signal, async (flag) => decode(await this.#handle.write(request, flag), signal));
  }

  write(request: string, signal?: AbortSignal): Promise<unknown> {
    return this.#inTurn(signal, async (flag) => decode(await this.#handle.write(request, flag), signal));
  }

  put(documents: Documents, keys: string, signal?: AbortSignal): Promise<PutAnswer> {
    return this.#inTurn(signal, async (flag, endTurn) => {
      const put = new addon.Put();
      decode(await put.start(this.#handle, keys, flag), signal);
      // A generator may itself wait for a change. In the library that wait has a time limit.
      if (isAsync(documents)) endTurn();
      const ids: string[] = [];
      let sent = Promise.resolve();
      // The library indexes one part while the next is being written.
      const send = async (part: string) => {
        await sent;
        if (signal?.aborted) throw cancelled(signal);
        sent = put.add(part).then((json) => {
          const added = decode(json, signal) as PutAnswer;
          if (Array.isArray(documents)) for (const id of added.ids) ids.push(id);
        });
        sent.catch(ignore);
      };
      try {
        await sendParts(documents, send, signal);
        await sent;
        return { ...(decode(await put.commit(), signal) as PutAnswer), ids };
      } catch (error) {
        await sent.catch(ignore);
        await put.discard();
        throw error;
      }
    });
  }

  close(): Promise<void> {
    const close = async () => {
      if (this.#running) await new Promise<void>((resolve) => (this.#onIdle = resolve));
      decode(await this.#handle.close());
    };
    return (this.#closing ??= close());
  }

  async #run<T>(signal: AbortSignal | undefined, call: (flag?: Flag) => Promise<T>): Promise<T> {
    if (this.#closing) throw invalid("the index is closed");
    this.#running += 1;
    try {
      return await call(flagOf(signal));
    } finally {
      if (--this.#running === 0) this.#onIdle();
    }
  }

  #inTurn<T>(
    signal: AbortSignal | undefined,
    call: (flag: Flag | undefined, endTurn: () => void) => Promise<T>,
  ): Promise<T> {
    return this.#run(signal, async (flag) => {
      const before = this.#lastTurn;
      let endTurn = ignore;
      const ended = new Promise<void>((resolve) => (endTurn = resolve));
      this.#lastTurn = before.then(() => ended);
      try {
        await untilAborted(signal, before);
        return await call(flag, endTurn);
      } finally {
        endTurn();
      }
    });
  }
}
