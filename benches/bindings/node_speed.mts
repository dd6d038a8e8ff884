// Times the Node.js package beside MiniSearch and better-sqlite3's FTS5. README.md gives the method.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";

import Database from "better-sqlite3";
import { Index } from "lexmap";
import MiniSearch from "minisearch";

interface Row {
  id: string;
  title: string;
  text: string;
}
type Page = (words: string[]) => unknown[] | Promise<unknown[]>;

const QUERIES = 300;
const lines = readFileSync(process.argv[2] ?? "", "utf8").trimEnd();
const rows = lines.split("\n").map((line) => JSON.parse(line) as Row);
const stride = Math.floor(rows.length / QUERIES);
const drawn = rows
  .filter((_, at) => at % stride === 0)
  .map((row) => row.text.match(/[a-z]{5,}/gi)?.slice(1, 3) ?? []);
const queries = drawn.filter((words) => words.length > 0);
const folder = mkdtempSync(join(tmpdir(), "lexmap-"));

async function lexmap(): Promise<Page> {
  const index = await Index.open(join(folder, "index"));
  await index.put(rows);
  return async (words) => (await index.search(words.join(" "))).hits;
}

function fts5(): Page {
  const database = new Database(join(folder, "sqlite"));
  database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
  database.exec("CREATE VIRTUAL TABLE t USING fts5(id UNINDEXED, title, text, tokenize = porter)");
  const insert = database.prepare("INSERT INTO t VALUES (@id, @title, @text)");
  database.transaction(() => {
    for (const row of rows) insert.run(row);
  })();
  const select = database.prepare(
    "SELECT *, snippet(t, 2, '[', ']', '', 25) FROM t(?) ORDER BY rank LIMIT 10",
  );
  return (words) => select.all(words.map((word) => `"${word}"`).join(" OR "));
}

function miniSearch(): Page {
  const index = new MiniSearch<Row>({ fields: ["title", "text"], storeFields: ["title", "text"] });
  index.addAll(rows);
  return (words) => index.search(words.join(" ")).slice(0, 10);
}

async function milliseconds(job: () => unknown): Promise<number> {
  const start = performance.now();
  await job();
  return performance.now() - start;
}

for (const engine of [lexmap, fts5, miniSearch]) {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  await setTimeout(10);
  let page: Page = () => [];
  const indexing = await milliseconds(async () => (page = await engine()));
  let [total, hits] = [0, 0];
  for (const words of queries) {
    const time = () => milliseconds(() => page(words));
    total += Math.min(await time(), await time(), await time());
    hits += (await page(words)).length;
  }
  await setTimeout(10);
  delay.disable();
  const [pageTime, stall] = [(total * 1000) / queries.length, delay.max / 1e6];
  console.log(
    `${engine.name}: indexing ${indexing.toFixed(0)} ms, a page ${pageTime.toFixed(0)} µs,`,
    `${String(hits)} hits, the longest stall ${stall.toFixed(0)} ms`,
  );
}
rmSync(folder, { recursive: true });
