"""The same jobs in scikit-learn and SciPy. tfidf.py runs one at a time, and reads its JSON."""

import gzip
import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import sklearn
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.feature_extraction.text import TfidfVectorizer

Json = dict[str, Any]
# Runs of letters and digits, as lexmap's simple analyzer takes them.
TOKENS = r"[^\W_]+"
K = 10


def records(path: str) -> Iterator[Json]:
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as lines:
        yield from (json.loads(line) for line in lines if line.strip())


def text(record: Json) -> str:
    return f"{record.get('title', '')} {record['text']}"


def names(matrix: str, kind: str) -> list[str]:
    return list(json.loads(Path(f"{matrix}.{kind}.json").read_text(encoding="utf-8")))


def top_error(hits: list[Json], cosines: Any, rows: dict[str, int]) -> float:  # noqa: ANN401
    """How far the hits' scores are from their own cosines, and from the K greatest there are."""
    scores = [hit["score"] for hit in hits] + [0.0] * (K - len(hits))
    own = [abs(hit["score"] - cosines[rows[hit["id"]]]) for hit in hits]
    return float(max([*own, *np.abs(np.sort(cosines)[::-1][:K] - scores)]))


def versions() -> Json:
    return {"scikit-learn": sklearn.__version__, "scipy": scipy.__version__}


def export(corpus: str, out: str) -> Json:
    matrix = TfidfVectorizer(token_pattern=TOKENS).fit_transform(map(text, records(corpus)))
    dump_svmlight_file(matrix, np.zeros(matrix.shape[0]), out)
    return {}


def similar(exported: str, answers: str) -> Json:
    """Times the product alone, with the transpose made beforehand, and checks lexmap's hits by it."""
    matrix = load_svmlight_file(exported)[0]
    transposed, rows = matrix.T.tocsr(), {name: row for row, name in enumerate(names(exported, "ids"))}
    vectors = [(answer, matrix[rows[answer["id"]]]) for answer in records(answers)]
    times, error = [], 0.0
    for _, vector in vectors:
        start = time.perf_counter()
        vector @ transposed
        times.append((time.perf_counter() - start) * 1000)
    for answer, vector in vectors:
        cosines = (vector @ transposed).toarray()[0]
        cosines[rows[answer["id"]]] = 0
        error = max(error, top_error(answer["hits"], cosines, rows))
    return {"mean": statistics.fmean(times), "median": statistics.median(times), "cosines": error}


def weights(corpus: str, live: str, stem: str, settings: str) -> Json:
    """The greatest differences from a vectorizer that is fitted on the live documents alone."""
    ids = sorted(Path(live).read_text(encoding="utf-8").split("\n"), key=str.encode)
    texts = {str(record.get("id", record.get("_id"))): text(record) for record in records(corpus)}
    vectorizer = TfidfVectorizer(token_pattern=TOKENS, **json.loads(settings))
    wanted = vectorizer.fit_transform(texts[name] for name in ids)
    errors: Json = {"names": 0}
    for form, load in [("svmlight", lambda path: load_svmlight_file(path)[0]), ("mtx", scipy.io.mmread)]:
        path = f"{stem}.{form}"
        errors["names"] += names(path, "ids") != ids
        errors["names"] += names(path, "terms") != list(vectorizer.get_feature_names_out())
        errors[form] = float(abs(load(path) - wanted).max())
    unit, rows = sklearn.preprocessing.normalize(wanted), {name: row for row, name in enumerate(ids)}
    cosines = (unit @ unit.T).toarray()
    np.fill_diagonal(cosines, 0)
    answers = records(f"{stem}.similar")
    errors["similar"] = max(top_error(row["hits"], cosines[rows[row["id"]]], rows) for row in answers)
    pairs = {(rows[row["a"]], rows[row["b"]]): row["score"] for row in records(f"{stem}.duplicates")}
    errors["pairs"] = max((float(abs(score - cosines[at])) for at, score in pairs.items()), default=0)
    errors["missed pairs"] = len(set(map(tuple, np.argwhere(np.triu(cosines) > 0.5 + 1e-6))) - set(pairs))
    return errors


def accuracy(train: str, test: str) -> Json:
    # Imported here, since they would add to the memory that export is measured at.
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.svm import LinearSVC

    vectorizer = TfidfVectorizer(token_pattern=TOKENS)
    known = vectorizer.fit_transform(map(text, records(train))), [row["label"] for row in records(train)]
    new = vectorizer.transform(map(text, records(test))), [row["label"] for row in records(test)]
    models = {
        "nb": MultinomialNB(alpha=0.1),
        "svm": LinearSVC(),
        "logistic": LogisticRegression(),
        "neighbours": KNeighborsClassifier(5, metric="cosine"),
    }
    return {name: model.fit(*known).score(*new) for name, model in models.items()}


if __name__ == "__main__":
    jobs: list[Callable[..., Json]] = [versions, export, similar, weights, accuracy]
    print(json.dumps({job.__name__: job for job in jobs}[sys.argv[1]](*sys.argv[2:])))
