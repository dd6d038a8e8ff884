"""Builds and searches on a real local cluster of two nodes, with workers that die."""

import os
import random
import secrets
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

# Ray reads these as it is imported. The second keeps it to the loopback address on every system.
os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
os.environ.update(RAY_AUTH_TOKEN=secrets.token_hex(), RAY_raylet_start_wait_time_s="120")

import pandas
import pyarrow.fs
import ray
import ray._private.node
from fsspec.implementations.local import LocalFileSystem
from ray.cluster_utils import Cluster

import lexmap
from lexmap.ray import Shards, build_index, build_shards

OPTIONS = {"keyword": ["tag"], "number": ["n"], "vector": ["emb"]}
SEARCHES = [
    ("w1 w17 w40", {}),
    ("w2 w3", {"all": True, "offset": 3, "weight": {"title": 2.5}, "total": True}),
    (
        "w5",
        {
            "filter": {"n": {">=": 100}},
            "facet": "tag",
            "facet_limit": 4,
            "histogram": {"n": 50},
            "stats": "n",
        },
    ),
    ('"w0 w1" title:lone', {"syntax": True}),
    (None, {"facet": "tag", "stats": "n"}),
    ("zebra", {"total": True, "stats": "n"}),
    ("w3 w1", {"prefix": True, "fuzzy": True, "sort": ["tag:desc", "_score"], "group": "tag"}),
    ("w2 w4", {"vector": [0.5, -1.0], "filter": {"text": {"contains": "w1"}}}),
    (None, {"like": "d3"}),
]


def rows():
    draw = random.Random(1)

    def text():
        return " ".join(f"w{int(60 ** draw.random()) - 1}" for _ in range(draw.randint(1, 20)))

    return [
        {
            "id": f"d{n}",
            "title": None if n else "lone w2 w3",
            "text": text(),
            "tag": f"t{draw.randrange(30)}",
            "n": n,
            "emb": [draw.random(), draw.random() - 0.5],
        }
        for n in range(400)
    ]


@pytest.fixture(scope="module")
def dataset():
    node = {"num_cpus": 1, "object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}
    with pytest.MonkeyPatch.context() as patch:
        # With the dashboard off, Ray still starts its process, which asks cloud metadata servers where it is.
        patch.setattr(ray._private.node.Node, "start_api_server", lambda *_, **__: None)
        cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        cluster.add_node(**node)
        ray.init(cluster.address, _node_ip_address="127.0.0.1", log_to_driver=False)
        assert len(ray.nodes()) == 2
        yield ray.data.from_items(rows(), override_num_blocks=3)
    finally:
        ray.shutdown()
        cluster.shutdown()


@pytest.fixture(scope="module")
def whole():
    index = lexmap.Index(**OPTIONS)
    index.put(rows())
    return index


def answers(searcher):
    found = [searcher.search(text, **options) for text, options in SEARCHES]
    return [
        (
            each.ids,
            each.scores,
            each.total,
            repr(each.facets),
            each.histograms,
            each.stats,
            [(hit.document, hit.scores, hit.snippet) for hit in each],
        )
        for each in found
    ]


def dying(marker, times):
    """Options that kill the first few workers that unpickle them."""

    def language():
        for death in range(times):
            try:
                (marker / f"death-{death}").touch(exist_ok=False)
            except FileExistsError:
                continue
            os.kill(os.getpid(), signal.SIGKILL)
        return "en"

    class Language(str):
        def __reduce__(self):
            return language, ()

    return OPTIONS | {"language": Language("en")}


def test_a_build_outlives_a_worker_and_gives_one_index(dataset, whole, tmp_path):
    index = build_index(dataset, tmp_path / "big.lexmap", shards=3, **dying(tmp_path, 1))
    index.check()
    assert (tmp_path / "death-0").exists()
    assert answers(index) == answers(whole)


@pytest.mark.parametrize("scheme", ["", "file://"], ids=["through Ray", "through a file system"])
def test_a_build_that_fails_publishes_nothing(dataset, tmp_path, scheme):
    build_shards(dataset, tmp_path, shards=1, **OPTIONS)
    before = sorted(tmp_path.rglob("*"))
    spoilt = ray.data.from_items(
        [{"id": n, "text": "x", "n": "many" if n == 7 else "1"} for n in range(9)], override_num_blocks=1
    )
    with pytest.raises(lexmap.InputError, match="many"):
        build_shards(spoilt, f"{scheme}{tmp_path}", shards=3, **OPTIONS)
    assert sorted(tmp_path.rglob("*")) == before
    assert len(Shards(tmp_path).pool()) == 400


@pytest.mark.parametrize("scheme", ["", "file://"], ids=["through Ray", "through a file system"])
def test_served_shards_answer_as_one_index_even_when_an_actor_dies(dataset, whole, tmp_path, scheme):
    shards = build_shards(dataset, f"{scheme}{tmp_path}", shards=2, **OPTIONS)
    wanted = answers(whole)
    assert answers(shards.pool()) == wanted
    with shards.serve() as searcher, ThreadPoolExecutor(1) as thread:
        assert answers(searcher) == wanted
        victim = searcher._actors[0].__ray_call__.remote
        assert not ray.get(victim(lambda actor: actor._folder.exists()))
        pid = ray.get(victim(lambda _: os.getpid()))
        # Stopped, the actor holds up the search until it is killed.
        os.kill(pid, signal.SIGSTOP)
        search = thread.submit(answers, searcher)
        with pytest.raises(TimeoutError):
            search.result(timeout=0.3)
        os.kill(pid, signal.SIGKILL)
        assert search.result() == wanted

        page = {"sort": "n:desc", "after": searcher.search("w1", sort="n:desc").next}
        assert searcher.search("w1", **page) == whole.search("w1", **page)
        batch = {"texts": ["w1", None], "vector": {"emb": [[1, 0], [0, 1]]}}
        assert searcher.search_many(**batch) == whole.search_many(**batch)
        with pytest.raises(lexmap.InputError, match="one process"):
            searcher.search("w1", feedback=True)
        ray.kill(searcher._actors[1], no_restart=True)
        with pytest.raises(ray.exceptions.RayActorError):
            for _ in range(1000):
                assert searcher.search("w1") == whole.search("w1")


@pytest.mark.usefixtures("dataset")
def test_the_later_row_wins_across_slow_and_mixed_blocks_in_a_store_that_cannot_move(tmp_path):
    def first_is_slow(row):
        time.sleep(2 * (row["text"] == "old"))
        return row

    class Immovable(pyarrow.fs.FSSpecHandler):
        def move(self, *_):
            raise NotImplementedError

    twins = ray.data.from_items(
        [{"id": "a", "text": "old"}, {"id": "a", "text": "new"}], override_num_blocks=2
    )
    mixed = twins.map(first_is_slow).union(ray.data.from_pandas(pandas.DataFrame([{"id": "b", "text": "x"}])))
    store = pyarrow.fs.PyFileSystem(Immovable(LocalFileSystem()))
    shards = build_shards(mixed, tmp_path, shards=1, threads=64, filesystem=store)
    assert {id: record["text"] for id, record in shards.pool().items()} == {"a": "new", "b": "x"}


@pytest.mark.usefixtures("dataset")
def test_the_manuals_examples_run_on_the_cluster(run_examples):
    run_examples("docs/ray.md")
