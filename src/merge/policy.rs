//! Which segments to merge: a pure function of their sizes.

use crate::limits::SEGMENT_DOCUMENTS;

/// A merge is due once it would make a segment this many tenths of its largest input. Each segment
/// is then over twice as large as all the smaller ones together, so a search meets few, and a
/// document is rewritten about once each time the index grows by two and a half.
const GROWTH_TENTHS: u64 = 15;
/// While small commits follow each other closely, a segment under [`BUSY_BYTES`] waits for this growth.
/// Such segments shrink by half as they merge, and the usual growth would rewrite one again and again.
const BUSY_GROWTH_TENTHS: u64 = 50;
const BUSY_BYTES: u64 = 1 << 20;
/// Smaller segments count as this large, since a merge and a search pay for each all the same.
const MIN_BYTES: u64 = 2 << 10;
/// A segment is rewritten once one in this many of its documents is deleted.
const DELETED_ONE_IN: u32 = 3;
/// It is also rewritten once its updates take one part in this many of its size. That bounds what they
/// cost each reader, while the rewriting that a byte of them causes is the same for documents of any
/// size.
const UPDATES_ONE_IN: u64 = 64;
/// Updates that take less than this slow no search down.
const MIN_UPDATE_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Size {
    pub bytes: u64,
    pub documents: u32,
    pub live: u32,
    pub update_bytes: u64,
}

impl Size {
    /// Whether it is worth rewriting even alone.
    fn is_worn(self) -> bool {
        self.documents - self.live >= self.documents.div_ceil(DELETED_ONE_IN)
            || self.update_bytes >= (self.bytes / UPDATES_ONE_IN).max(MIN_UPDATE_BYTES)
    }

    pub fn live_bytes(self) -> u64 {
        let live =
            u128::from(self.bytes) * u128::from(self.live) / u128::from(self.documents.max(1));
        (live as u64).max(MIN_BYTES)
    }
}

/// Whether more commits are about to come.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Load {
    Idle,
    Busy,
}

/// The largest merge of up to `max_bytes` that is due, as ascending indexes into `sizes`.
pub(crate) fn due(sizes: &[Size], max_bytes: u64, load: Load) -> Option<Vec<usize>> {
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|&at| sizes[at].live_bytes());
    let mut bytes = 0;
    let mut documents = 0;
    let mut taken = 0;
    for (count, &at) in (1..).zip(&order) {
        bytes += sizes[at].live_bytes();
        documents += sizes[at].live;
        if documents > SEGMENT_DOCUMENTS || bytes > max_bytes {
            break;
        }
        let growth = if load == Load::Busy && sizes[at].live_bytes() < BUSY_BYTES {
            BUSY_GROWTH_TENTHS
        } else {
            GROWTH_TENTHS
        };
        if bytes * 10 >= growth * sizes[at].live_bytes() || sizes[at].is_worn() {
            taken = count;
        }
    }
    order.truncate(taken);
    order.sort_unstable();
    (taken > 0).then_some(order)
}

/// Cuts `sizes`, in order, into the fewest runs that each fit a segment. Gives their lengths.
pub(crate) fn compact(sizes: &[Size]) -> Vec<usize> {
    let (mut runs, mut documents) = (Vec::new(), 0);
    for size in sizes {
        documents += size.live;
        match runs.last_mut() {
            Some(len) if documents <= SEGMENT_DOCUMENTS => *len += 1,
            _ => {
                runs.push(1);
                documents = size.live;
            }
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn whole(documents: u32) -> Size {
        Size {
            bytes: u64::from(documents) * 1000,
            documents,
            live: documents,
            update_bytes: 0,
        }
    }

    #[test]
    fn segments_stay_few_and_documents_are_rewritten_few_times() {
        for most in [1, 50, 20_000] {
            let mut rng = fastrand::Rng::with_seed(4);
            let (mut sizes, mut put, mut rewritten) = (Vec::new(), 0, 0);
            for _ in 0..20_000 {
                sizes.push(whole(rng.u32(1..=most)));
                put += u64::from(sizes[sizes.len() - 1].live);
                while let Some(group) = due(&sizes, u64::MAX, Load::Idle) {
                    let merged: u32 = group.iter().rev().map(|&at| sizes.remove(at).live).sum();
                    rewritten += u64::from(merged);
                    sizes.push(whole(merged));
                }
                assert!(sizes.len() <= 10, "{} segments", sizes.len());
            }
            assert!(rewritten <= 13 * put, "rewrote {rewritten} of {put}");
        }
    }

    #[test]
    fn a_segment_is_rewritten_once_a_third_is_deleted() {
        let with_live = |live| {
            due(
                &[whole(90_000), Size { live, ..whole(900) }],
                u64::MAX,
                Load::Idle,
            )
        };
        assert_eq!((with_live(601), with_live(600)), (None, Some(vec![1])));
    }

    #[test]
    fn a_segment_is_rewritten_once_its_updates_are_large() {
        let is_due = |documents, update_bytes| {
            due(
                &[Size {
                    update_bytes,
                    ..whole(documents)
                }],
                u64::MAX,
                Load::Idle,
            )
            .is_some()
        };
        assert_eq!((is_due(10, 65_535), is_due(10, 65_536)), (false, true));
        assert_eq!(
            (is_due(64_000, 999_999), is_due(64_000, 1_000_000)),
            (false, true)
        );
    }

    #[test]
    fn a_busy_writer_lets_more_small_segments_gather_but_no_more_large_ones() {
        let is_due =
            |documents, count| due(&vec![whole(documents); count], u64::MAX, Load::Busy).is_some();
        assert_eq!(
            [is_due(10, 4), is_due(10, 5), is_due(2000, 2)],
            [false, true, true]
        );
    }

    #[test]
    fn a_limit_leaves_the_larger_segments_for_later() {
        let sizes = [whole(50), whole(10), whole(10)];
        assert_eq!(due(&sizes, 19_999, Load::Idle), None);
        assert_eq!(due(&sizes, 20_000, Load::Idle), Some(vec![1, 2]));
    }

    #[test]
    fn no_merge_overfills_a_segment() {
        let sizes = [whole(SEGMENT_DOCUMENTS / 3); 7];
        assert_eq!(
            (due(&sizes, u64::MAX, Load::Idle), compact(&sizes)),
            (Some(vec![0, 1, 2]), vec![3, 3, 1])
        );
    }
}
