//! The addon: JSON texts in and out of [`Service`], off the main thread. `src/native.ts` has its types.

mod jobs;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lexmap::{PutStream, Service};
use napi::bindgen_prelude::{AsyncTask, Object};
use napi::{Env, Error, Result};
use napi_derive::napi;
use serde_json::json;

use crate::jobs::{Pooled, on_own_thread};

/// Cancels the calls that were given it.
#[napi]
#[derive(Default)]
pub struct Flag(Arc<AtomicBool>);

#[napi]
impl Flag {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi]
    pub fn set(&self) {
        self.0.store(true, Relaxed);
    }
}

fn flag_of(flag: Option<&Flag>) -> Arc<AtomicBool> {
    flag.map_or_else(Arc::default, |flag| Arc::clone(&flag.0))
}

/// A value that a thread fills in or takes away.
type Slot<T> = Arc<Mutex<Option<T>>>;

fn lock<T>(slot: &Slot<T>) -> MutexGuard<'_, Option<T>> {
    slot.lock().unwrap_or_else(PoisonError::into_inner)
}

fn answer(result: lexmap::Result<serde_json::Value>) -> String {
    result
        .unwrap_or_else(|error| json!({"error": error}))
        .to_string()
}

/// An index. Each call's promise gives an answer in JSON.
#[napi]
#[derive(Default)]
pub struct Handle(Slot<Arc<Service>>);

#[napi]
impl Handle {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    fn service(&self) -> Result<Arc<Service>> {
        lock(&self.0)
            .clone()
            .ok_or_else(|| Error::from_reason("the index is not open"))
    }

    #[napi]
    pub fn open<'a>(&self, env: &'a Env, path: String, options: String) -> Result<Object<'a>> {
        let slot = Arc::clone(&self.0);
        on_own_thread(env, move || {
            answer(Service::open(path, options).map(|service| {
                *lock(&slot) = Some(Arc::new(service));
                json!({})
            }))
        })
    }

    #[napi]
    pub fn read(&self, request: String, flag: Option<&Flag>) -> Result<AsyncTask<Pooled>> {
        let (service, flag) = (self.service()?, flag_of(flag));
        Ok(Pooled::task(move || service.answer_until(request, &flag)))
    }

    #[napi]
    pub fn write<'a>(
        &self,
        env: &'a Env,
        request: String,
        flag: Option<&Flag>,
    ) -> Result<Object<'a>> {
        let (service, flag) = (self.service()?, flag_of(flag));
        on_own_thread(env, move || service.answer_until(request, &flag))
    }

    /// Waits for the background merges.
    #[napi]
    pub fn close<'a>(&self, env: &'a Env) -> Result<Object<'a>> {
        let service = lock(&self.0).take();
        on_own_thread(env, move || {
            answer(
                service
                    .map_or(Ok(()), |service| service.index().wait_for_merges())
                    .map(|()| json!({})),
            )
        })
    }
}

impl Drop for Handle {
    /// The collector must not wait for the merges of an index that was never closed.
    fn drop(&mut self) {
        if let Some(service) = lock(&self.0).take() {
            drop(std::thread::Builder::new().spawn(move || drop(service)));
        }
    }
}

/// A put whose documents come a part at a time.
#[napi]
#[derive(Default)]
pub struct Put(Slot<PutStream>);

#[napi]
impl Put {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi]
    pub fn start<'a>(
        &self,
        env: &'a Env,
        index: &Handle,
        keys: String,
        flag: Option<&Flag>,
    ) -> Result<Object<'a>> {
        let (service, flag, slot) = (index.service()?, flag_of(flag), Arc::clone(&self.0));
        on_own_thread(env, move || {
            answer(service.start_put(keys, &flag).map(|stream| {
                *lock(&slot) = Some(stream);
                json!({})
            }))
        })
    }

    #[napi]
    pub fn add<'a>(&self, env: &'a Env, part: String) -> Result<Object<'a>> {
        let (mut stream, slot) = (self.take()?, Arc::clone(&self.0));
        on_own_thread(env, move || {
            let ids = stream.add(part);
            *lock(&slot) = Some(stream);
            answer(ids.map(|ids| json!({"ids": ids})))
        })
    }

    #[napi]
    pub fn commit<'a>(&self, env: &'a Env) -> Result<Object<'a>> {
        let stream = self.take()?;
        on_own_thread(env, move || stream.commit())
    }

    /// Lets go of the lock, and of any documents that are not committed.
    #[napi]
    pub fn discard<'a>(&self, env: &'a Env) -> Result<Object<'a>> {
        let stream = lock(&self.0).take();
        on_own_thread(env, move || {
            drop(stream);
            "{}".into()
        })
    }

    fn take(&self) -> Result<PutStream> {
        lock(&self.0)
            .take()
            .ok_or_else(|| Error::from_reason("the put is not ready"))
    }
}
