//! What people and other threads do to an index's folder.

#[cfg(unix)]
use std::fs;
use std::thread;

#[cfg(unix)]
use lexmap::ErrorKind;
use lexmap::{Document, Index, Result, Writer};

fn commit(writer: &mut Writer, id: &str) -> Result<()> {
    writer.put(Document::new(id).text("body", "oak"))?;
    writer.commit()
}

fn ids(index: &Index) -> String {
    index.check().unwrap();
    let hits = index.reader().unwrap().search("oak", 99).unwrap();
    hits.iter().map(|hit| hit.id()).collect()
}

/// On Windows the name of an open file may stay taken.
#[cfg(unix)]
#[test]
fn removing_a_live_writers_lock_file_loses_no_commit() {
    for commits_again in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let index = Index::create(&folder).unwrap();
        let mut first = index.writer().unwrap();
        commit(&mut first, "a").unwrap();
        fs::remove_file(folder.path().join("lexmap.lock")).unwrap();
        commit(&mut index.writer().unwrap(), "b").unwrap();
        if commits_again {
            assert_eq!(
                commit(&mut first, "c").unwrap_err().kind(),
                ErrorKind::WriterStopped
            );
        }
        drop(first);
        assert_eq!(ids(&index), "ab");
    }
}

#[test]
#[cfg(unix)]
fn a_backup_moved_into_place_under_a_writer_is_left_whole() {
    let folder = tempfile::tempdir().unwrap();
    let [path, backup, old] = ["index", "backup", "old"].map(|name| folder.path().join(name));
    let index = Index::create(&path).unwrap();
    let mut writer = index.writer().unwrap();
    commit(&mut writer, "a")
        .and_then(|()| index.backup(&backup))
        .unwrap();
    commit(&mut writer, "b")
        .and_then(|()| writer.merge())
        .unwrap();
    fs::rename(&path, old)
        .and_then(|()| fs::rename(backup, &path))
        .unwrap();
    drop(writer);
    assert_eq!(ids(&index), "a");
}

#[test]
fn of_many_that_create_one_index_at_once_each_gets_its_turn() {
    for _ in 0..10 {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("deep/down/index");
        let join = |id: &str| {
            let index = Index::open_or_create(&path).unwrap();
            commit(&mut index.writer().unwrap(), id).unwrap();
        };
        thread::scope(|scope| drop(["a", "b", "c"].map(|id| scope.spawn(move || join(id)))));
        assert_eq!(ids(&Index::open(&path).unwrap()), "abc");
    }
}

#[test]
#[cfg(unix)]
fn a_merge_finds_damage_in_a_page_that_was_sound_when_last_read() {
    use std::os::unix::fs::FileExt;

    let folder = tempfile::tempdir().unwrap();
    let index = Index::create(&folder).unwrap();
    let options = lexmap::WriterOptions::new().auto_merge(false);
    let mut writer = index.writer_with(options).unwrap();
    let document = Document::new("a").stored("note", "quickbrownfx");
    writer.put(document).and_then(|()| writer.commit()).unwrap();
    let entries = folder.path().read_dir().unwrap();
    let mut paths = entries.map(|entry| entry.unwrap().path());
    let path = paths.find(|path| path.extension() == Some("lxs".as_ref()));
    let (bytes, path) = (fs::read(path.as_ref().unwrap()).unwrap(), path.unwrap());
    let at = bytes.windows(5).position(|five| five == b"brown").unwrap();
    let file = fs::File::options().write(true).open(&path).unwrap();
    file.write_all_at(b"c", at as u64).unwrap();
    commit(&mut writer, "b").unwrap();
    assert_eq!(writer.merge().unwrap_err().path(), Some(&*path));
}
