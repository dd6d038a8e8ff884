import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { Worker } from "node:worker_threads";

import { Index } from "lexmap";

import { folder, ids, shop } from "./shop.mjs";

/** Starts a put that holds the lock until `finish` is called. */
async function holding(index: Index, signal?: AbortSignal) {
  let finish = () => {};
  let started = () => {};
  const start = new Promise<void>((resolve) => (started = resolve));
  async function* documents() {
    yield { id: "held", text: "lamp" };
    started();
    await new Promise<void>((resolve) => (finish = resolve));
  }
  const put = index.put(documents(), { signal });
  await start;
  return { put, finish: () => finish() };
}

test("changes run in the order of the calls, and closing waits for them", async () => {
  const path = folder();
  const index = await shop({ lock_timeout: 0 }, path);
  const calls = Array.from({ length: 50 }, (_, price) => index.update(["a"], { price }));
  await index.close();
  await assert.rejects(index.stats(), /closed/);
  assert.equal((await (await Index.open(path)).get(["a"]))[0]?.price, 49);
  await Promise.all(calls);
});

test("an iterable of many parts is one commit, or none if it throws", async () => {
  const index = await shop();
  async function* documents(last: () => object) {
    for (let n = 0; n < 2000; n++) yield { text: "rug ".repeat(100) };
    assert.equal((await index.stats()).documents, 3);
    yield last();
  }
  await assert.rejects(index.put(documents(() => assert.fail("the source broke"))), /the source broke/);
  await assert.rejects(index.put(documents(() => ({ price: "dear" }))), /documents\[2000\]/);
  assert.equal((await index.put(documents(() => ({ text: "rug" })))).committed, 2001);
  const { ids: given } = await index.put(
    Array.from({ length: 2000 }, (_, id) => ({ id, text: "mat ".repeat(100) })),
  );
  assert.deepEqual(
    given,
    Array.from({ length: 2000 }, (_, id) => String(id)),
  );
});

test("writers that wait stop no search, and a signal cancels them", async () => {
  const path = folder();
  const index = await shop({}, path);
  const others = await Promise.all(
    Array.from({ length: 6 }, () => Index.open(path, { lock_timeout: 3_600_000 })),
  );
  const { put, finish } = await holding(index);
  const abort = new AbortController();
  const waiting = [...others, others[0]].map((other) =>
    other.delete({ everything: true, signal: abort.signal }),
  );
  assert.equal((await ids(index, "lamp")).length, 2);
  abort.abort("no longer wanted");
  await Promise.all(
    waiting.map((call) => assert.rejects(call, { kind: "cancelled", cause: "no longer wanted" })),
  );
  await assert.rejects(index.search("lamp", { signal: abort.signal }), { kind: "cancelled" });
  finish();
  await put;
  assert.equal((await ids(index, "lamp")).length, 3);
});

test("a signal cancels a put whose source has stalled, and frees the lock", async () => {
  const index = await shop({ lock_timeout: 0 });
  const abort = new AbortController();
  const { put } = await holding(index, abort.signal);
  await assert.rejects(index.delete(["a"]), { kind: "locked" });
  abort.abort();
  await assert.rejects(put, { kind: "cancelled" });
  assert.equal(await index.delete(["a", "held"]), 1);
});

test("workers share an index through CommonJS, and may be ended at any time", async () => {
  const path = folder();
  const index = await shop({}, path);
  const code = `
    const { parentPort, workerData } = require("node:worker_threads");
    require("lexmap").Index.open(workerData).then(async (index) => {
      for (;;) parentPort.postMessage(await Promise.all([index.put([{ text: "rug" }]), index.search("rug")]));
    });`;
  await Promise.all(
    Array.from({ length: 4 }, async () => {
      const worker = new Worker(code, { eval: true, workerData: path });
      await once(worker, "message");
      await worker.terminate();
    }),
  );
  assert.ok((await index.delete({ query: "rug" })) >= 4);
});

test("the manual's program runs, and exits even if it closes nothing", () => {
  const [, program] = /^```js\n(.*?)^```/ms.exec(readFileSync("node.md", "utf8"))!;
  for (const text of [program, program.replace("await index.close();", "")]) {
    writeFileSync("manual.mjs", text);
    assert.equal(execFileSync(process.execPath, ["manual.mjs"], { encoding: "utf8" }), "lamps home\n");
  }
});
