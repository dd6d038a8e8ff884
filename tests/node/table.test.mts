// The table of requests that every front end answers alike.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { Index } from "lexmap";

import { folder, ids } from "./shop.mjs";

const table = JSON.parse(readFileSync("requests.json", "utf8"));

for (const { request, hits, gone = [], refused } of table.cases) {
  test(JSON.stringify(request), async () => {
    const index = await Index.open(folder(), table.mapping);
    const all = (await index.put(table.documents)).ids;
    const { op, text = null, set, ...keys } = request;
    const ask = async (more = {}) => {
      if (op === "search") return ids(index, text, keys);
      return op === "update" ? index.update({ ...keys, ...more }, set) : index.delete({ ...keys, ...more });
    };
    if (refused) await assert.rejects(ask(), { name: "LexmapError", message: new RegExp(refused) });
    else if (hits) assert.deepEqual(await ask(), hits);
    else assert.deepEqual([await ask({ dry_run: true }), await ask()], [gone.length, gone.length]);
    assert.deepEqual(
      await index.get(all),
      table.documents.map((record: { id: string }) => (gone.includes(record.id) ? null : record)),
    );
  });
}
