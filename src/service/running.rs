//! The requests that are running, so that another thread can cancel one by its id.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use serde_json::Value;
use serde_json::value::RawValue;

use crate::pool::lock;

#[derive(Debug, Default)]
pub(super) struct Running(Mutex<Vec<(Box<RawValue>, Arc<AtomicBool>)>>);

/// A request's place in the list, which it leaves when this is dropped.
pub(super) struct Entry<'a> {
    running: &'a Running,
    pub flag: Arc<AtomicBool>,
}

impl Running {
    pub fn enter(&self, id: &RawValue) -> Entry<'_> {
        let flag = Arc::<AtomicBool>::default();
        lock(&self.0).push((id.to_owned(), Arc::clone(&flag)));
        Entry {
            running: self,
            flag,
        }
    }

    /// Gives the number of requests that have the id, however its JSON is spaced.
    pub fn cancel(&self, id: &Value) -> usize {
        let running = lock(&self.0);
        let same = running
            .iter()
            .filter(|(own, _)| own.get().parse::<Value>().is_ok_and(|own| own == *id));
        same.map(|(_, flag)| flag.store(true, Relaxed)).count()
    }
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        lock(&self.running.0).retain(|(_, flag)| !Arc::ptr_eq(flag, &self.flag));
    }
}
