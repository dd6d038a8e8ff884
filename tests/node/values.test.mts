import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { type Filter, Index, LexmapError } from "lexmap";

import { folder, GOODS, ids, shop } from "./shop.mjs";

test("offsets are JavaScript's own", async () => {
  const index = await shop();
  const [hit] = (await index.search("lamp", { filter: { tag: "home" }, snippet_length: 12 })).hits;
  const { text, ranges, start } = hit.snippet!;
  assert.equal(text.slice(...ranges[0]), "lamps");
  assert.ok(start > 0 && GOODS[0].text.startsWith(text, start));
  await assert.rejects(index.search("😀 (lamp", { syntax: true }), { kind: "syntax", offset: 3 });
});

test("a Date is a date, and a Float32Array a vector", async () => {
  const index = await Index.open(folder());
  const day = new Date("2026-05-01T12:00:00Z");
  await index.put([
    { id: 1, day, embedding: Float32Array.of(0.1, 0.9), missing: undefined },
    { id: 2, day: new Date(0), embedding: Float32Array.of(1, 0) },
  ]);
  assert.deepEqual(await ids(index, null, { filter: { day: { ">=": day } } }), ["1"]);
  assert.deepEqual(await ids(index, null, { vector: Float32Array.of(1, 0.1) }), ["2", "1"]);
  await index.update([2], { seen: day });
  assert.deepEqual(await ids(index, null, { filter: { seen: "2026-05-01" } }), ["2"]);
  const [found] = await index.get([1]);
  assert.deepEqual(new Date(found!.day as string), day);
  assert.deepEqual(Float32Array.from(found!.embedding as number[]), Float32Array.of(0.1, 0.9));
  await assert.rejects(
    index.put([{ embedding: Float32Array.of(NaN, 1) }]),
    /not finite; this is documents\[0\]/,
  );
});

test("integers past 2^53 keep their digits", async () => {
  const index = await Index.open(folder(), { number: "n" });
  const big = 2n ** 53n + 1n;
  const documents = [
    { id: "a", n: big, text: `say ":${big}`, more: [-big, 0.1 + 0.2, 2 ** 53 - 1] },
    { id: "b", n: big + 1n },
  ];
  await index.put(documents);
  assert.deepEqual(await index.get(["a", "b"]), documents);
  assert.deepEqual(await ids(index, null, { filter: { n: big } }), ["a"]);
});

test("what JSON would drop from a filter is refused", async () => {
  const index = await shop();
  const circle: Record<string, unknown> = {};
  circle.$not = circle;
  const slips = [
    { tag: undefined },
    [undefined],
    { price: NaN },
    Promise.resolve({}),
    () => true,
    new Date(NaN),
    /home/,
    circle,
  ];
  for (const filter of slips as Filter[]) {
    await assert.rejects(index.search("lamp", { filter }), { kind: "invalid_input" });
    await assert.rejects(index.delete({ query: "lamp", filter }), { kind: "invalid_input" });
  }
  await assert.rejects(index.search("lamp", Promise.resolve({}) as object), /plain object/);
  // @ts-expect-error -- The key is misspelt.
  await assert.rejects(index.search("lamp", { fliter: { tag: "home" } }), /fliter/);
  // @ts-expect-error -- A missing text must not list everything.
  await assert.rejects(index.search(undefined), LexmapError);
  // @ts-expect-error -- One document is not a list.
  await assert.rejects(index.put(GOODS[0]), /iterable/);
  assert.deepEqual(
    await ids(index, "lamp", { filter: new Map([["tag", new Set(["office"])]]) as unknown as Filter }),
    ["b"],
  );
  assert.equal((await index.stats()).documents, 3);
});

test("a change heeds the options after its selection, and an undefined filter changes nothing", async () => {
  const index = await shop();
  assert.equal(await index.delete({ filter: { tag: "home" } }, { dry_run: true }), 2);
  assert.equal(await index.update(["b"], { tag: "home" }, { dry_run: true }), 1);
  await assert.rejects(index.delete(["a"], { signal: AbortSignal.abort() }), { kind: "cancelled" });
  // @ts-expect-error -- A filter cannot narrow a list of ids.
  await assert.rejects(index.delete(["a", "b"], { filter: { tag: "home" } }), /either/);
  await assert.rejects(index.delete({ query: "lamp", filter: undefined }), /filter/);
  await assert.rejects(index.search("lamp", { filter_any: undefined }), /filter_any/);
  assert.deepEqual(await ids(index, null, { filter: { tag: "home" } }), ["a", "c"]);
  assert.deepEqual(await ids(index, null, { filter: undefined }), ["a", "b", "c"]);
});

test("every other call reaches its request", async () => {
  const index = await shop();
  assert.equal((await index.keywords({ document: "c", k: 2 })).length, 2);
  assert.deepEqual(await index.summarize({ text: "It is. A kettle boils.", k: 1 }), ["A kettle boils."]);
  assert.deepEqual(await index.vectors({ text: "kettles" }), { kettl: 1 });
  assert.equal((await index.similar({ document: "a", filter: { tag: "home" } }))[0].id, "c");
  assert.equal((await index.classify({ text: "desk", label: "tag" })).label, "office");

  const answers = await index.batch(
    [
      { op: "put", documents: [{ id: "d", text: "Rug", since: new Date() }] },
      { op: "update", ids: ["a"], set: { price: 1 } },
      { op: "delete", filter: { tag: "office" } },
    ],
    { metadata: { position: "7" } },
  );
  assert.deepEqual(answers.slice(1), [{ updated: 1 }, { deleted: 1 }]);
  assert.equal(await index.update({ filter: { price: 1 } }, { tag: "sale" }), 1);
  await index.alter({ drop: "price" });
  assert.deepEqual(await index.get(["a"]), [{ id: "a", text: GOODS[0].text, tag: "sale" }]);
  assert.equal((await index.merge()).segments, 1);
  assert.equal((await index.purge()).deleted, 0);
  await index.check();
  assert.equal((await index.backup(`${folder()}/copy`)).metadata.position, "7");

  mkdirSync("notes");
  writeFileSync("notes/boiler.md", "# Boiler");
  assert.equal((await (await Index.open(folder())).sync("notes")).added, 1);
  await assert.rejects(Index.open("nowhere", { create: false }), { kind: "not_found" });
});
