"""The vectorizer beside scikit-learn's own."""

import io
import pickle
import random
import sys
import warnings

import numpy as np
import pytest
import sklearn.feature_extraction.text as reference
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import lexmap.sklearn
from lexmap.sklearn import TfidfVectorizer

PIECES = [
    *["the", "and", "Cat", "cat", "a", "I", "x_1", "42", "internationalisation", "don't"],
    *[
        "Café",
        "cafe\u0301",
        "İ",
        "ΟΔΟΣ",
        "ß",
        "ǅ",
        "ﬁ",
        "²",
        "Ⅷ",
        "кошка",
        "猫",
        "हिन्दी",
        "𝒳",
        "👍",
        "\ud800",
    ],
    *[" "] * 12,
    *["\n", "\t", "\x1c", "\x85", "\xa0", "\u200b", "\u3000", "\0", "-", "."],
]
FAST = [
    {},
    {"ngram_range": (1, 3)},
    {"ngram_range": (2, 2), "stop_words": "english"},
    {"analyzer": "char"},
    {"analyzer": "char", "ngram_range": (2, 5), "min_df": 2},
    {"analyzer": "char_wb", "ngram_range": (1, 4), "max_df": 0.5},
    {"analyzer": "char_wb", "ngram_range": (5, 6), "lowercase": False},
    {"min_df": 0.03, "max_df": 20},
    {"max_features": 25, "ngram_range": (1, 2), "min_df": 2},
    {"max_features": 25, "binary": True},
    {"max_features": 10**6},
    {"strip_accents": "unicode", "sublinear_tf": True, "norm": "l1"},
    {"strip_accents": "ascii", "use_idf": False, "dtype": np.float32},
    {"preprocessor": str.upper, "smooth_idf": False, "norm": None},
    {"stop_words": ["cat", "猫"], "token_pattern": r"(?u)\b\w+\b"},
    {"token_pattern": r"\S+"},
    {"token_pattern": r"[^\W_]{3,}"},
    {"token_pattern": r"[a-z ][a-z ]+", "ngram_range": (1, 2)},
    {"vocabulary": ["the", "кошка", "never", "cat the", "42"], "ngram_range": (1, 2)},
]
SLOW = [
    {"tokenizer": str.split, "token_pattern": None, "min_df": 2},
    {"analyzer": lambda text: [len(word) for word in text.split()], "max_features": 5},
    {"token_pattern": r"\b[a-z]+\b"},
    {"token_pattern": r"(\w)\w+"},
    {"ngram_range": (0, 1)},
]


def texts(seed, count=80):
    draw = random.Random(seed)
    return ["".join(draw.choices(PIECES, k=draw.randrange(60))) for _ in range(count)]


def assert_identical(ours, theirs):
    assert (type(ours), ours.shape) == (type(theirs), theirs.shape)
    for part in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(ours, part), getattr(theirs, part), strict=True)


@pytest.mark.parametrize("parameters", FAST + SLOW, ids=lambda parameters: ",".join(parameters))
def test_vocabulary_and_matrix_are_scikit_learns_to_the_bit(parameters, monkeypatch):
    theirs = reference.TfidfVectorizer(**parameters)
    fitted, transformed = theirs.fit_transform(texts(1)), theirs.transform(texts(2))
    if parameters in FAST:
        monkeypatch.delattr(reference.CountVectorizer, "_count_vocab")
    ours = TfidfVectorizer(**parameters)
    assert_identical(ours.fit_transform(iter(texts(1))), fitted)
    assert ours.vocabulary_ == theirs.vocabulary_
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())
    assert_identical(ours.transform(texts(2)), transformed)


@pytest.mark.parametrize("parameters", [{}, {"analyzer": "char_wb", "ngram_range": (3, 3)}])
def test_every_code_point_is_split_as_python_splits_it(parameters):
    assigned = [*range(0x14000), *range(0x16000, 0x20010), *range(0xE0000, 0xE0200), sys.maxunicode]
    corpus = [" ".join(f"a{chr(code)}" for code in assigned)]
    ours, theirs = (
        module.TfidfVectorizer(**parameters).fit(corpus) for module in (lexmap.sklearn, reference)
    )
    assert ours.vocabulary_ == theirs.vocabulary_


@pytest.mark.parametrize("count", [6, 7])
def test_a_long_stream_is_transformed_in_chunks(count, monkeypatch):
    monkeypatch.setattr(lexmap.sklearn, "_TEXTS_PER_CHUNK", 3)
    ours, theirs = (module.TfidfVectorizer().fit(texts(1)) for module in (lexmap.sklearn, reference))
    assert_identical(ours.transform(iter(texts(2, count))), theirs.transform(texts(2, count)))


def outcome(module, parameters, corpus):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = module.TfidfVectorizer(**parameters).fit(corpus).vocabulary_
        except Exception as error:
            result = type(error), str(error)
    return result, [str(warning.message) for warning in caught]


@pytest.mark.parametrize(
    ("parameters", "corpus"),
    [
        ({}, "one string"),
        ({}, []),
        ({}, ["a b", ""]),
        ({}, [np.nan]),
        ({}, [None]),
        ({}, [b"caf\xe9"]),
        ({"encoding": "latin-1"}, [b"caf\xe9"]),
        ({"min_df": 2}, ["cat", "dog"]),
        ({"min_df": 3, "max_df": 1}, ["cat", "dog"]),
        ({"min_df": 10**30}, ["cat"]),
        ({"max_df": 1.5}, ["cat"]),
        ({"ngram_range": (2, 1)}, ["cat"]),
        ({"token_pattern": "(a)(b)"}, ["cat"]),
        ({"stop_words": ["don't"]}, ["don't go"]),
        ({"analyzer": "char", "stop_words": "english"}, ["cat"]),
        ({"dtype": np.int64}, ["cat"]),
    ],
)
def test_errors_and_warnings_are_scikit_learns(parameters, corpus):
    assert outcome(lexmap.sklearn, parameters, corpus) == outcome(reference, parameters, corpus)


def test_files_are_read_once():
    fitted = TfidfVectorizer(input="file").fit([io.BytesIO(b"red fox"), io.StringIO("hen")])
    assert fitted.vocabulary_ == {"fox": 0, "hen": 1, "red": 2}


def test_a_subclass_keeps_its_own_analyzer():
    class Stemming(TfidfVectorizer):
        def build_analyzer(self):
            analyze = super().build_analyzer()
            return lambda text: [word.rstrip("s") for word in analyze(text)]

    assert Stemming(min_df=2).fit(["cats dogs", "cat"]).vocabulary_ == {"cat": 0}


def test_it_works_in_a_grid_search_and_survives_clone_and_pickle():
    corpus = texts(3)
    labels = ["кошка" in text for text in corpus]
    grid = {"tfidfvectorizer__ngram_range": [(1, 1), (1, 2)], "tfidfvectorizer__min_df": [1, 2]}
    ours, theirs = (
        GridSearchCV(make_pipeline(module.TfidfVectorizer(), MultinomialNB()), grid, cv=2).fit(corpus, labels)
        for module in (lexmap.sklearn, reference)
    )
    assert list(ours.cv_results_["mean_test_score"]) == list(theirs.cv_results_["mean_test_score"])
    vectorizer = ours.best_estimator_[0]
    assert type(clone(vectorizer)) is TfidfVectorizer
    assert clone(vectorizer).get_params() == theirs.best_estimator_[0].get_params()
    assert_identical(pickle.loads(pickle.dumps(vectorizer)).transform(corpus), vectorizer.transform(corpus))
