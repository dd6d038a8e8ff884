"""Threads, other processes and Ctrl-C."""

import gc
import itertools
import multiprocessing
import operator
import os
import pickle
import random
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest

import lexmap


def test_threads_may_put_and_search_through_one_object():
    index = lexmap.Index()

    def work(n):
        index.put({"id": n, "text": f"word{n} shared"})
        return index.search(f"word{n}").ids

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(work, range(12))) == [[str(n)] for n in range(12)]
    assert index.count("shared") == 12


def test_an_index_pickles_to_a_worker_and_results_come_back(shop):
    search = operator.methodcaller("search", "kettle")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as workers:
        results = workers.submit(search, shop).result()
    assert (results, results[0].document) == (search(shop), shop.get("d"))


def test_a_temporary_index_pickles_as_a_copy_and_leaves_no_files():
    index = lexmap.Index()
    index.put("kept")
    folder, pickled = index.path, pickle.dumps(index)
    del index
    gc.collect()
    assert not folder.exists()
    assert pickle.loads(pickled).search("kept").ids == ["0"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_reads_and_leaves_its_parents_writer_alone(shop):
    def child():
        assert shop.search_many(["kettle"] * 100, threads=2)[99].ids == ["d"]
        with pytest.raises(lexmap.StorageError), writer:
            pass

    with shop.writer() as writer:
        writer.put({"id": "e", "text": "new"})
        process = multiprocessing.get_context("fork").Process(target=child)
        process.start()
        process.join()
    shop.check()
    assert (process.exitcode, len(shop)) == (0, 5)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_that_is_forked_during_a_put_does_not_wait_for_its_parents_threads(shop):
    def child():
        for call in (writer.commit, lambda: list(items)):
            with pytest.raises(lexmap.StorageError, match="forked"):
                call()

    stop, items = threading.Event(), shop.items()
    next(items)
    with shop.writer() as writer, ThreadPoolExecutor(1) as thread:
        putting = thread.submit(writer.put, ("word " * 200 for _ in iter(stop.is_set, True)))
        children = [multiprocessing.get_context("fork").Process(target=child, daemon=True) for _ in range(5)]
        for process in children:
            process.start()
        stop.set()
        putting.result()
        for process in children:
            process.join(120)
    assert [process.exitcode for process in children] == [0] * 5


@pytest.fixture(autouse=True)
def _ctrl_c_raises():
    """A shell starts a background job with SIGINT ignored, and Python then leaves it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def press_ctrl_c(*_):
    signal.raise_signal(signal.SIGINT)


def ctrl_c_soon():
    """An empty stream. The signal comes only once the call has worked for a while without the GIL."""

    def press_after(cpu_time):
        while time.process_time() < cpu_time:
            time.sleep(0.01)
        press_ctrl_c()

    threading.Thread(target=press_after, args=[time.process_time() + 0.3], daemon=True).start()
    yield from ()


def test_ctrl_c_stops_a_put_that_never_runs_python_code(shop):
    with pytest.raises(KeyboardInterrupt):
        shop.put(itertools.chain(ctrl_c_soon(), itertools.repeat({"id": "same", "text": "again"}, 10**7)))
    assert (shop.put("the lock is free"), len(shop)) == (1, 5)


def test_ctrl_c_stops_a_search_that_would_take_minutes():
    index = lexmap.Index()
    index.put(["a " * 400_000] * 4)
    texts = itertools.chain(['"' + "a " * 1000 + '"~2'] * 1000, ctrl_c_soon())
    with pytest.raises(KeyboardInterrupt):
        index.search_many(texts, syntax=True, timeout=60_000)
    assert index.count("a") == 4


def test_an_exception_from_progress_cancels_the_job():
    draw = random.Random(0)
    index = lexmap.Index()
    index.put(" ".join(f"w{draw.randrange(30)}" for _ in range(20)) for _ in range(3000))
    tfidf = index.tfidf()
    with pytest.raises(KeyboardInterrupt):
        tfidf.cluster(300, progress=press_ctrl_c)
    assert len(tfidf.cluster(2)) == 2


def test_results_that_release_0_2_pickled_still_load():
    results, hit = pickle.loads((Path(__file__).parents[1] / "data/released/0.2/results.pickle").read_bytes())
    assert (results.ids, results.total, results[1].snippet) == (["a", "b"], 2, None)
    for first in (results[0], hit):
        assert (first.document, first.snippet.ranges) == ({"text": "Brass lamp"}, [(6, 10)])
