//! Any sequence of changes, failed operations, kills and power cuts, against the model.

use std::io;
use std::sync::{Arc, Mutex};

use fastrand::Rng;

use crate::ErrorKind;
use crate::simulation::session::{Session, Step};
use crate::storage::simulated::{Fault, Image};

const MAX_STEPS: usize = 48;

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let mut rng = Rng::with_seed(6);
    (1..=12)
        .map(|steps| (0..steps * 8).map(|_| rng.u8(..)).collect())
        .collect()
}

/// Three bytes are a step. The high bits of a fourth say what goes wrong, and the low bits at which
/// of the step's operations.
pub(super) fn operations(input: &[u8]) {
    let mut session = Session::new();
    for &[kind, a, b, trouble] in input.as_chunks().0.iter().take(MAX_STEPS) {
        let (what, mut countdown) = (trouble >> 5, i32::from(trouble & 31));
        let crash = Arc::new(Mutex::new(None::<Image>));
        let caught = Arc::clone(&crash);
        session.disk.watch(move |_, _, image| {
            countdown -= 1;
            match what {
                _ if countdown != -1 => {}
                4 => return Some(Fault::Refuse(io::ErrorKind::StorageFull)),
                5 => return Some(Fault::Disown),
                6 | 7 => *caught.lock().unwrap() = Some(image.clone()),
                _ => {}
            }
            None
        });
        let before = session.allowed.clone();
        let result = session.apply(Step::from_bytes([kind, a, b]));
        session.disk.watch(|_, _, _| None);
        if let Some(mut image) = crash.lock().unwrap().take() {
            if what == 7 {
                image = image.after_cut(&mut Rng::with_seed(u64::from_le_bytes([
                    kind, a, b, 0, 0, 0, 0, 0,
                ])));
            }
            session = Session::on(image, session.allowed_since(before));
        } else if let Err(error) = result {
            assert!(
                error.kind() == ErrorKind::Io && matches!(what, 4 | 5),
                "{error}"
            );
            if session.writer.is_some() && session.apply(Step::Rollback).is_err() {
                session.writer = None;
            }
        }
    }
    session.visible();
    for seed in 0..2 {
        Session::on(
            session.disk.image().after_cut(&mut Rng::with_seed(seed)),
            session.allowed.clone(),
        )
        .visible();
    }
}

#[cfg(test)]
mod tests {
    use crate::simulation::fuzzing::OPERATIONS;

    #[test]
    fn many_kills_in_a_row_stay_within_the_allocation_limit() {
        let (put, killed_rollback) = ([0; 4], [14, 0, 0, 6 << 5]);
        OPERATIONS.run(&[put.to_vec(), killed_rollback.repeat(25)].concat());
    }
}
