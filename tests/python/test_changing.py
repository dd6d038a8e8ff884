"""Updates of many documents, altered fields, and erasure."""

import pickle

import pytest

import lexmap


@pytest.fixture
def mail():
    index = lexmap.Index(unstored=["body"], keyword=["state", "to"], date_format="%d.%m.%Y")
    index.put({"id": n, "body": "lunch", "state": "new", "size": n} for n in range(20))
    return index


def ids(index, **filter):
    return sorted(int(hit.id) for hit in index.search("lunch", filter=filter, k=100))


def test_an_update_takes_records_or_a_selection(mail):
    assert mail.update({"id": 1, "state": "read"}, metadata={"at": "1"}) == 1
    assert mail.update(set={"state": "old"}, filter={"state": "new"}, dry_run=True) == 19
    assert mail.update(set={"state": "read"}, ids=[2, 99], threads=1) == 1
    assert ids(mail, state="read") == [1, 2]
    with pytest.raises(lexmap.InputError):
        mail.update(set={"state": "old"})
    for mixed in ({"set": {"state": "old"}}, {"filter": {"state": "new"}}, {"dry_run": True}):
        with pytest.raises(TypeError):
            mail.update({"id": 3, "state": "old"}, **mixed)
    assert ids(mail, state="old") == []


def test_fields_change_with_the_formats_of_the_index(mail):
    mail.update({"id": 4, "to": "31.01.2026"})
    assert mail.alter(number="size", date=["to"], drop="state") == 20
    assert ids(mail, size={"<": 2}) == [0, 1]
    assert ids(mail, to="2026-01-31") == [4]
    assert mail.get(4) == {"id": 4, "size": 4, "to": "31.01.2026"}


def test_neither_a_pickle_nor_a_purged_index_has_deleted_data(mail):
    def files():
        return b"".join(path.read_bytes() for path in mail.path.iterdir())

    mail.update({"id": 5, "to": "qxsecret"})
    mail.delete(5)
    assert b"qxsecret" in files()
    assert b"qxsecret" not in pickle.dumps(mail)
    mail.purge()
    assert b"qxsecret" not in files()
    assert len(mail) == 19
