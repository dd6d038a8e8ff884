//! Short strings as one integer, which is read, checked and compared with no branch on its length.

/// The first 16 bytes of a string, padded with zeros. Heads sort as their strings do, or tie.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Head(u128);

pub(crate) const HEAD_BYTES: usize = size_of::<u128>();

impl Head {
    /// The string is the first `len` of `padded`. It is quickest if 16 bytes can be read.
    #[inline(always)]
    pub fn of(padded: &[u8], len: usize) -> Self {
        let bytes = padded
            .first_chunk::<HEAD_BYTES>()
            .copied()
            .unwrap_or_else(|| std::array::from_fn(|at| padded.get(at).copied().unwrap_or(0)));
        let unwanted = u128::MAX.unbounded_shr(8 * len.min(HEAD_BYTES) as u32);
        Self(u128::from_be_bytes(bytes) & !unwanted)
    }

    /// The whole string, which has `len` bytes, if it fits and is ASCII.
    #[inline(always)]
    pub fn to_ascii(self, len: usize) -> Option<ShortAscii> {
        let is_ascii = self.0 & u128::from_be_bytes([0x80; HEAD_BYTES]) == 0;
        (is_ascii && len <= HEAD_BYTES).then(|| ShortAscii {
            bytes: self.0.to_be_bytes(),
            len: len as u8,
        })
    }
}

/// Up to 16 ASCII characters, with no allocation.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ShortAscii {
    bytes: [u8; HEAD_BYTES],
    len: u8,
}

impl ShortAscii {
    #[inline]
    pub fn as_str(&self) -> &str {
        // SAFETY: only `Head::to_ascii` makes one, and only from bytes that are all ASCII.
        unsafe { str::from_utf8_unchecked(&self.bytes[..usize::from(self.len)]) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_head_agrees_with_its_string_whatever_follows_it() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut draw = || {
            let letters = (0..rng.usize(..20)).map(|_| *rng.choice(b"\0aaaaaaaaaaab\xc3").unwrap());
            let padded = Vec::from_iter(Vec::from_iter(letters).into_iter().chain([0xff; 9]));
            let len = padded.len() - 9;
            (Head::of(&padded, len), padded[..len].to_vec())
        };
        for _ in 0..5000 {
            let [(head, bytes), (other_head, other)] = [draw(), draw()];
            assert!(head == other_head || head.cmp(&other_head) == bytes.cmp(&other));
            let short = head.to_ascii(bytes.len());
            let wanted =
                Some(&*bytes).filter(|bytes| bytes.is_ascii() && bytes.len() <= HEAD_BYTES);
            assert_eq!(
                short.as_ref().map(|short| short.as_str().as_bytes()),
                wanted
            );
        }
    }
}
