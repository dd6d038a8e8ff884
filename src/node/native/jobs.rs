//! The two places where a call can run.

use std::panic::{AssertUnwindSafe, catch_unwind};

use napi::bindgen_prelude::{AsyncTask, Object};
use napi::{Env, Result, Task};

/// A panic would be a bug of the library's, which must still settle the promise.
fn guarded(job: impl FnOnce() -> String) -> String {
    let bug = r#"{"error": {"kind": "internal", "message": "lexmap has a bug; please report it"}}"#;
    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|_| bug.into())
}

/// A short job, for libuv's pool.
pub struct Pooled(Option<Box<dyn FnOnce() -> String + Send>>);

impl Pooled {
    pub fn task(job: impl FnOnce() -> String + Send + 'static) -> AsyncTask<Self> {
        AsyncTask::new(Self(Some(Box::new(job))))
    }
}

impl Task for Pooled {
    type Output = String;
    type JsValue = String;

    fn compute(&mut self) -> Result<String> {
        Ok(self.0.take().map(guarded).unwrap_or_default())
    }

    fn resolve(&mut self, _: Env, answer: String) -> Result<String> {
        Ok(answer)
    }
}

/// For a job that may wait for the writer's lock. In the pool, four such waits would stop every
/// search and every file operation of the process.
pub fn on_own_thread(
    env: &Env,
    job: impl FnOnce() -> String + Send + 'static,
) -> Result<Object<'_>> {
    let (deferred, promise) = env.create_deferred()?;
    std::thread::Builder::new().spawn(move || {
        let answer = guarded(job);
        deferred.resolve(move |_| Ok(answer));
    })?;
    Ok(promise)
}
