#!/usr/bin/env python3
"""Ranks a collection for each of its queries by all-MiniLM-L6-v2, for fuse.rs to read.

FOLDER is in BEIR's layout, with corpus.jsonl and queries.jsonl. Each line of output has a query's
id and its hits, as `lexmap search --queries FILE --json` gives them.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256
DEPTH = 100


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--threads", type=int, default=0, help="0, the default, uses all cores")
    args = parser.parse_args()
    documents, queries = records(args.folder / "corpus.jsonl"), records(args.folder / "queries.jsonl")
    encoder = Encoder(args.threads)
    vectors = np.stack([encoder.vector(f"{document['title']} {document['text']}") for document in documents])
    for query in queries:
        cosines = vectors @ encoder.vector(query["text"])
        hits = [
            {"id": documents[at]["_id"], "score": float(cosines[at])} for at in np.argsort(-cosines)[:DEPTH]
        ]
        print(json.dumps({"query_id": query["_id"], "hits": hits}))


if __name__ == "__main__":
    main()
