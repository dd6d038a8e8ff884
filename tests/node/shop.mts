import { mkdtempSync } from "node:fs";

import { Index, type OpenOptions } from "lexmap";

export const GOODS = [
  { id: "a", text: "😀 Ёжик's brass lamps", tag: "home", price: 40 },
  { id: "b", text: "A desk lamp", tag: "office", price: 25 },
  { id: "c", text: "A kettle of brass boils water", tag: "home", price: 30 },
];

/** In the project's folder, which is removed afterwards. */
export const folder = () => mkdtempSync("index-");

export async function shop(options: OpenOptions = {}, path = folder()): Promise<Index> {
  const index = await Index.open(path, { keyword: ["tag"], number: ["price"], ...options });
  await index.put(GOODS);
  return index;
}

export async function ids(index: Index, ...search: Parameters<Index["search"]>): Promise<string[]> {
  return (await index.search(...search)).hits.map((hit) => hit.id);
}
