"""The index's TF-IDF jobs."""

import pickle

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import lexmap

POSTS = [
    {
        "id": "bread",
        "label": "ham",
        "text": "Sourdough needs flour, water and time. Feed the sourdough daily.",
    },
    {"id": "cash", "label": "spam", "text": "You won free cash! Claim your prize now."},
    {"id": "pizza", "label": "ham", "text": "Pizza dough needs flour, water and a very hot oven."},
    {"id": "prize", "label": "spam", "text": "You won a free prize! Claim your prize now."},
]


@pytest.fixture
def posts():
    index = lexmap.Index(keyword="label", analyzer="simple")
    index.put(POSTS)
    return index


def test_the_matrices_of_old_and_new_texts_are_scikit_learns(posts):
    theirs = TfidfVectorizer(token_pattern=r"[^\W_]+", sublinear_tf=True)
    wanted = theirs.fit_transform(post["text"] for post in POSTS)
    tfidf = posts.tfidf(tf="sublinear")
    weights, ids, terms = tfidf.matrix()
    assert (ids, terms) == ([post["id"] for post in POSTS], list(theirs.get_feature_names_out()))
    np.testing.assert_allclose(weights.toarray(), wanted.toarray(), atol=1e-6)
    np.testing.assert_array_equal(tfidf.matrix(["pizza"]).weights.toarray(), weights[[2]].toarray())
    new = ["", "Free pizza, free zebras", "zebras"]
    np.testing.assert_allclose(tfidf.transform(new).toarray(), theirs.transform(new).toarray(), atol=1e-6)


def test_words_neighbours_and_groups(posts):
    tfidf = posts.tfidf()
    assert tfidf.vector(text="oven zebra") == {"oven": 1.0}
    assert list(tfidf.keywords("bread", 1)) == ["sourdough"]
    assert tfidf.summarize("bread", 1)[0] in POSTS[0]["text"]
    assert tfidf.similar("prize", 1)[0].document == POSTS[1]
    assert tfidf.similar("prize", filter={"label": "ham"}).ids == ["pizza"]
    assert [pair[:2] for pair in tfidf.duplicates(0.7)] == [("cash", "prize")]
    assert sorted(sorted(cluster.ids) for cluster in tfidf.cluster(2)) == [
        ["bread", "pizza"],
        ["cash", "prize"],
    ]
    assert tfidf.classify(text="hot flour", label="label") == ("ham", 1.0)


def test_a_classifier_can_be_saved_and_pickled(posts, tmp_path):
    model = posts.tfidf().train("label", "svm")
    model.save(tmp_path / "spam.model")
    prediction = model.classify("Claim free cash")
    assert (prediction.label, model.labels) == ("spam", {"ham": 2, "spam": 2})
    assert "prize" in model.words("spam")
    for copy in lexmap.Classifier.open(tmp_path / "spam.model"), pickle.loads(pickle.dumps(model)):
        assert copy.classify("Claim free cash") == prediction


def test_faults_are_named(posts):
    with pytest.raises(lexmap.InputError, match="sublinear"):
        posts.tfidf(tf="square")
    with pytest.raises(lexmap.UnknownIdError):
        posts.tfidf().keywords("a text given as an id")
    with pytest.raises(lexmap.InputError, match="either"):
        posts.tfidf().vector()


def test_several_texts_are_classified_at_once_and_a_text_is_not_an_id(posts):
    tfidf, texts = posts.tfidf(), np.array(["hot flour", "free cash"])
    for predictions in tfidf.train("label").classify(texts), tfidf.classify(text=texts, label="label"):
        assert [prediction.label for prediction in predictions] == ["ham", "spam"]
    assert [each.label for each in tfidf.classify(["cash", "bread"], 1, label="label")] == ["spam", "ham"]
    with pytest.raises(lexmap.UnknownIdError, match="text="):
        tfidf.classify("hot flour", label="label")
    with pytest.raises(lexmap.InputError, match="or a list"):
        tfidf.transform({"text": ["hot flour"]})


def test_thousands_of_copies_are_one_group():
    index = lexmap.Index()
    index.put(["other", *["the same row"] * 7000])
    assert [len(group) for group in index.tfidf().duplicate_groups(1)] == [7000]
    with pytest.raises(lexmap.InputError, match="groups"):
        index.tfidf(memory=1).duplicates(1)
