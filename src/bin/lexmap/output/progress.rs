//! Progress bars. They draw on standard error, only if it is a terminal, and vanish when dropped.

use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressStyle};

fn bar(label: &'static str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates here are valid");
    (ProgressBar::no_length().with_style(style.progress_chars("━╸─"))).with_prefix(label)
}

/// A bar over bytes read, with a plain count where the total is unknown.
pub fn bytes(label: &'static str, total: Option<u64>) -> ProgressBar {
    let Some(total) = total else {
        return bar(label, "{prefix} {decimal_bytes} in {elapsed} {msg}");
    };
    let template = "{prefix} {bar:24} {decimal_bytes} of {decimal_total_bytes}, {eta} left {msg}";
    let bar = bar(label, template);
    bar.set_length(total);
    bar
}

/// A callback for the library's `(done, total)` reports, which shows nothing until its first call.
pub fn steps(label: &'static str) -> impl Fn(u64, u64) + Clone + Send + Sync + 'static {
    let bar = bar(label, "{prefix} {bar:24} {percent}%, {eta} left");
    move |done, total| {
        bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
    }
}

/// A bar for each stage, which is gone before any result is printed.
pub fn stages(label: &'static str) -> impl Fn(u64, u64) + Send + Sync {
    let bar = Mutex::new(None);
    move |done, total| {
        let mut bar = bar.lock().unwrap_or_else(PoisonError::into_inner);
        if done < total {
            bar.get_or_insert_with(|| steps(label))(done, total);
        } else {
            *bar = None;
        }
    }
}

/// Shows the time passing during work that reports no progress.
pub fn during<T>(label: &'static str, work: impl FnOnce() -> T) -> T {
    let bar = bar(label, "{prefix} {spinner} {elapsed}");
    if !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_millis(100));
    }
    work()
}
