//! Ctrl-C, for the commands that have something to clear away.
//!
//! Such a command calls [`catch`] and then fails at its next [`check`], so that its temporary files
//! and uncommitted changes go as they do after any other failure. The process then ends by the
//! signal, as its shell expects. A second Ctrl-C ends it at once.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// How long a wait goes on before it looks for a signal: too short for a person to notice.
pub const POLL: Duration = Duration::from_millis(50);

#[derive(Default)]
struct Caught {
    is_set: Arc<AtomicBool>,
    signal: Arc<AtomicUsize>,
}

static CAUGHT: OnceLock<Caught> = OnceLock::new();

/// From now on, Ctrl-C and a request to terminate only set the flag that this gives.
pub fn catch() -> Arc<AtomicBool> {
    let caught = CAUGHT.get_or_init(|| {
        let caught = Caught::default();
        for signal in [SIGINT, SIGTERM] {
            // A signal that cannot be caught ends the process, as it would have anyway.
            let _ = flag::register_conditional_default(signal, Arc::clone(&caught.is_set));
            let _ = flag::register_usize(signal, Arc::clone(&caught.signal), signal as usize);
            let _ = flag::register(signal, Arc::clone(&caught.is_set));
        }
        caught
    });
    Arc::clone(&caught.is_set)
}

pub fn check() -> io::Result<()> {
    match CAUGHT.get() {
        Some(caught) if caught.is_set.load(SeqCst) => Err(io::Error::other("interrupted")),
        _ => Ok(()),
    }
}

/// Ends the process by the signal that was caught, if there was one.
pub fn resume() {
    if let Some(caught) = CAUGHT.get().filter(|_| check().is_err()) {
        let _ = signal_hook::low_level::emulate_default_handler(caught.signal.load(SeqCst) as i32);
    }
}

/// A pipe whose reads end at a caught signal. The system would resume them, so a thread makes them.
pub fn pipe<R: Read + 'static>(
    open: impl FnOnce() -> io::Result<R> + Send + 'static,
) -> io::Result<Box<dyn Read>> {
    if CAUGHT.get().is_none() {
        return Ok(Box::new(open()?));
    }
    let (sender, chunks) = mpsc::sync_channel(1);
    thread::Builder::new().spawn(move || {
        let copied = open().and_then(|mut pipe| {
            let mut buffer = vec![0; 64 << 10];
            loop {
                let length = pipe.read(&mut buffer)?;
                if length == 0 || sender.send(Ok(buffer[..length].to_vec())).is_err() {
                    return Ok(());
                }
            }
        });
        let _ = copied.map_err(|error| sender.send(Err(error)));
    })?;
    let chunk = io::Cursor::default();
    Ok(Box::new(Pipe { chunks, chunk }))
}

struct Pipe {
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: io::Cursor<Vec<u8>>,
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64 {
            let received = self.chunks.recv_timeout(POLL);
            // Ctrl-C also ends the program that feeds the pipe, and that is not the input's end.
            check()?;
            match received {
                Ok(chunk) => self.chunk = io::Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
            }
        }
        self.chunk.read(buffer)
    }
}
