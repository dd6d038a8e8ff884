#!/usr/bin/env python3
"""Measures BM25, all-MiniLM-L6-v2 and the hybrid search on a judged collection. See docs/hybrid.md.

FOLDER holds corpus.jsonl, queries.jsonl and qrels.tsv in BEIR's form.
"""

import argparse
import csv
import json
import math
import statistics
from collections import defaultdict
from pathlib import Path

import lexmap
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

MODEL = "Xenova/all-MiniLM-L6-v2"
# The length that the model's makers cut its input to.
MAX_TOKENS = 256


class Encoder:
    def __init__(self, threads: int) -> None:
        tokenizer = Tokenizer.from_pretrained(MODEL)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        self.tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)

    def vector(self, text: str) -> NDArray[np.float32]:
        """The mean of the tokens' states, scaled to length 1."""
        ids = np.array([self.tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self.session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)


def records(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def judgments(path: Path) -> dict[str, dict[str, float]]:
    """For each query, the grade of each judged document."""
    grades: dict[str, dict[str, float]] = defaultdict(dict)
    with path.open(encoding="utf-8", newline="") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            grades[row["query-id"]][row["corpus-id"]] = float(row["score"])
    return grades


def ndcg_at_10(ranking: list[str], grades: dict[str, float]) -> float:
    def gain(grades: list[float]) -> float:
        return sum(grade / math.log2(rank + 1) for rank, grade in enumerate(grades[:10], 1))

    return gain([grades.get(id, 0) for id in ranking]) / gain(sorted(grades.values(), reverse=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--threads", type=int, default=0, help="0, the default, uses all cores")
    args = parser.parse_args()
    documents = records(args.folder / "corpus.jsonl")
    queries = {query["_id"]: query["text"] for query in records(args.folder / "queries.jsonl")}

    encoder = Encoder(args.threads)
    index = lexmap.Index(text=["title", "text"], vector=["embedding"])
    index.put(row | {"embedding": encoder.vector(f"{row['title']} {row['text']}")} for row in documents)

    measures = defaultdict(list)
    for query, grades in judgments(args.folder / "qrels.tsv").items():
        text, vector = queries[query], encoder.vector(queries[query])
        rankings = {
            "BM25": index.search(text).ids,
            "vectors": index.search(vector=vector).ids,
            "hybrid": index.search(text, vector=vector).ids,
        }
        for method, ranking in rankings.items():
            measures[method].append(ndcg_at_10(ranking, grades))
    for method, values in measures.items():
        print(f"{method:18}nDCG@10 {statistics.fmean(values):.3f} over {len(values)} queries")


if __name__ == "__main__":
    main()
