//! LZ4's block format, for short texts that share a dictionary.
//!
//! The `lz4_flex` crate reads and writes the same bytes. But it hashes a dictionary again for each
//! text, which takes a hundred times as long as a short one does, and it cannot stop halfway.

const MIN_MATCH: usize = 4;
/// A length that fills its half of a token goes on in the bytes after it.
const LONG: usize = 15;
/// Short copies move this many bytes whatever their length, so buffers have as many to spare.
const WIDE: usize = 32;
/// LZ4 cannot expand by more than this, which bounds what a forged size can allocate.
const MAX_EXPANSION: usize = 255;

pub(crate) struct Compressor {
    /// The dictionary, and then the text in hand.
    window: Vec<u8>,
    dictionary_len: usize,
    /// For a hash of five bytes, the low bits of where they last were. Any value is safe.
    table: Vec<u16>,
    /// What the text in hand has displaced from the table.
    displaced: Vec<[u16; 2]>,
}

#[inline(always)]
fn word_at(bytes: &[u8], at: usize) -> u64 {
    let word = bytes[at..at + 8].try_into();
    u64::from_le_bytes(word.unwrap_or_default())
}

#[inline(always)]
fn hash(word: u64) -> usize {
    ((word << 24).wrapping_mul(0x9e37_79b1_85eb_ca87) >> 48) as usize
}

impl Compressor {
    /// With no dictionary yet, for about `bytes` of texts in all.
    pub fn new(bytes: usize) -> Self {
        Self {
            window: Vec::new(),
            dictionary_len: 0,
            table: vec![0; bytes.clamp(1 << 8, 1 << 16).next_power_of_two()],
            displaced: Vec::new(),
        }
    }

    pub fn dictionary(&self) -> &[u8] {
        &self.window[..self.dictionary_len]
    }

    /// Appends `text` to the dictionary, of which only the last 64 KiB can be used.
    pub fn learn(&mut self, text: &[u8]) {
        let end = self.load([text]);
        let mask = self.table.len() - 1;
        for at in self.dictionary_len..end.saturating_sub(MIN_MATCH) {
            self.table[hash(word_at(&self.window, at)) & mask] = at as u16;
        }
        self.dictionary_len = end;
    }

    /// Puts `parts` after the dictionary, and gives their end.
    fn load<'t>(&mut self, parts: impl IntoIterator<Item = &'t [u8]>) -> usize {
        self.window.truncate(self.dictionary_len);
        for part in parts {
            self.window.extend_from_slice(part);
        }
        self.window.extend_from_slice(&[0; WIDE]);
        self.window.len() - WIDE
    }

    /// Appends the block of the text that `parts` make.
    pub fn compress<'t>(&mut self, parts: impl IntoIterator<Item = &'t [u8]>, out: &mut Vec<u8>) {
        let end = self.load(parts);
        let (window, table) = (&self.window[..], &mut self.table[..]);
        let (mut at, mask) = (self.dictionary_len, table.len() - 1);
        let (mut literals, mut written, mut probes) = (at, out.len(), 0);
        out.resize(written + (end - at) + (end - at) / 128 + 2 * WIDE, 0);
        self.displaced
            .resize(self.displaced.len().max(end - at), [0; 2]);
        let displaced = &mut self.displaced[..];
        while at + MIN_MATCH <= end {
            let word = word_at(window, at);
            let slot = hash(word) & mask;
            let earlier = std::mem::replace(&mut table[slot], at as u16);
            displaced[probes] = [slot as u16, earlier];
            probes += 1;
            let offset = usize::from((at as u16).wrapping_sub(earlier));
            // An offset of 0 would match itself.
            let mut differing = match at.checked_sub(offset) {
                Some(from) if offset > 0 => word ^ word_at(window, from),
                _ => 1,
            };
            if differing as u32 != 0 {
                // Bytes that do not compress are passed over ever faster.
                at += 1 + (at - literals) / 64;
                continue;
            }
            let mut until = at;
            while differing == 0 && until < end {
                until += 8;
                differing = word_at(window, until) ^ word_at(window, until - offset);
            }
            until = end.min(until + differing.trailing_zeros() as usize / 8);
            while at > literals.max(offset) && window[at - 1] == window[at - 1 - offset] {
                at -= 1;
            }
            let extra = until - at - MIN_MATCH;
            written = put_literals(out, written, &window[literals..], at - literals, extra);
            out[written..written + 2].copy_from_slice(&(offset as u16).to_le_bytes());
            written = put_length(out, written + 2, extra);
            (at, literals) = (until, until);
        }
        written = put_literals(out, written, &window[literals..], end - literals, 0);
        out.truncate(written);
        for &[slot, earlier] in displaced[..probes].iter().rev() {
            table[usize::from(slot) & mask] = earlier;
        }
    }
}

/// Writes at `at` a token and the first `len` of `literals`, and gives their end.
#[inline(always)]
fn put_literals(out: &mut [u8], at: usize, literals: &[u8], len: usize, extra: usize) -> usize {
    out[at] = (len.min(LONG) << 4 | extra.min(LONG)) as u8;
    if len < LONG {
        out[at + 1..at + 17].copy_from_slice(&literals[..16]);
        return at + 1 + len;
    }
    let at = put_length(out, at + 1, len);
    out[at..at + len].copy_from_slice(&literals[..len]);
    at + len
}

/// Writes at `at` what a token cannot hold of `len`, and gives its end.
#[inline(always)]
fn put_length(out: &mut [u8], at: usize, len: usize) -> usize {
    let Some(more) = len.checked_sub(LONG) else {
        return at;
    };
    let last = at + more / 255;
    out[at..last].fill(255);
    out[last] = (more % 255) as u8;
    last + 1
}

/// Replaces `out` by the first `len` bytes of a block's text. `None` if it has fewer, or is malformed.
pub(crate) fn decompress(
    mut block: &[u8],
    dictionary: &[u8],
    len: usize,
    out: &mut Vec<u8>,
) -> Option<()> {
    if len > block.len().saturating_mul(MAX_EXPANSION) {
        return None;
    }
    out.resize(len.checked_add(2 * WIDE)?, 0);
    let (text, mut at) = (&mut out[..], 0);
    while at < len {
        let token = usize::from(*block.split_off_first()?);
        let mut count = token >> 4;
        if let Some(wide) = block.first_chunk::<16>().filter(|_| count < LONG) {
            text[at..at + 16].copy_from_slice(wide);
        } else {
            count = length(&mut block, count)?.min(len - at);
            text[at..at + count].copy_from_slice(block.get(..count)?);
        }
        at += count;
        if at >= len {
            break;
        }
        let (offset, rest) = block[count..].split_first_chunk()?;
        let offset = usize::from(u16::from_le_bytes(*offset));
        block = rest;
        count = length(&mut block, token & LONG)?.checked_add(MIN_MATCH)?;
        let (source, from) = std::hint::select_unpredictable(
            offset > at,
            (dictionary, (dictionary.len() + at).wrapping_sub(offset)),
            (&*text, at.wrapping_sub(offset)),
        );
        match source.get(from..)?.first_chunk::<WIDE>() {
            Some(&wide) if count <= WIDE.min(offset) => text[at..at + WIDE].copy_from_slice(&wide),
            _ => {
                count = count.min(len - at);
                copy_match(dictionary, &mut text[..at + count], at, offset)?;
            }
        }
        at += count;
    }
    out.truncate(len);
    Some(())
}

#[inline(always)]
fn length(block: &mut &[u8], mut len: usize) -> Option<usize> {
    let mut goes_on = len == LONG;
    while goes_on {
        let byte = *block.split_off_first()?;
        len = len.checked_add(byte.into())?;
        goes_on = byte == 255;
    }
    Some(len)
}

/// Fills `text` from `at` with what lies `offset` before, which may be what it has just written.
fn copy_match(dictionary: &[u8], text: &mut [u8], mut at: usize, offset: usize) -> Option<()> {
    if offset > at {
        let rest = &dictionary[dictionary.len().checked_sub(offset - at)?..];
        let count = rest.len().min(text.len() - at);
        text[at..at + count].copy_from_slice(&rest[..count]);
        at += count;
    }
    let from = at.saturating_sub(offset);
    while at < text.len() && offset > 0 {
        let count = (at - from).min(text.len() - at);
        text.copy_within(from..from + count, at);
        at += count;
    }
    (offset > 0).then_some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Repeats of every length and distance, between runs that do not compress.
    fn text_after(before: &[u8], len: usize, random: &mut fastrand::Rng) -> Vec<u8> {
        let mut all = before.to_vec();
        while all.len() < before.len() + len {
            let (most, reach) = (2 << random.u32(..10), 1 << random.u32(..18));
            let (count, offset) = (random.usize(..most), random.usize(1..=reach));
            for _ in 0..count {
                let earlier = all.len().checked_sub(offset).filter(|_| count % 3 > 0);
                all.push(earlier.map_or_else(|| random.u8(..), |at| all[at]));
            }
        }
        all[before.len()..][..len].to_vec()
    }

    #[test]
    fn each_reads_what_the_crate_writes_and_writes_what_the_crate_reads() {
        let (mut random, mut out) = (fastrand::Rng::with_seed(1), Vec::new());
        let (mut raw, mut packed) = (0, 0);
        for dictionary_len in [0, 3, 40, 5000, 61_000, 70_000] {
            let dictionary = text_after(&[], dictionary_len, &mut random);
            let mut compressor = Compressor::new(dictionary_len);
            dictionary
                .chunks(999)
                .for_each(|part| compressor.learn(part));
            for len in (0..40).chain([300, 301, 4000, 4001, 80_000]) {
                let (text, mut own) = (text_after(&dictionary, len, &mut random), Vec::new());
                compressor.compress(text.chunks(77), &mut own);
                (raw, packed) = (raw + len, packed + own.len());
                let read = lz4_flex::block::decompress_with_dict(&own, len, &dictionary);
                assert_eq!(read.unwrap(), text);
                for block in [own, lz4_flex::block::compress_with_dict(&text, &dictionary)] {
                    for first in [len, random.usize(..=len)] {
                        decompress(&block, &dictionary, first, &mut out).unwrap();
                        assert_eq!(out, text[..first]);
                    }
                    assert_eq!(decompress(&block, &dictionary, len + 1, &mut out), None);
                }
            }
        }
        assert!(packed * 3 < raw * 2, "{packed} of {raw}");
    }

    #[test]
    fn an_altered_block_that_the_crate_reads_gives_the_same_text() {
        let (mut random, mut out) = (fastrand::Rng::with_seed(2), Vec::new());
        let dictionary = text_after(&[], 300, &mut random);
        for _ in 0..5000 {
            let text = text_after(&dictionary, 200, &mut random);
            let mut block = lz4_flex::block::compress_with_dict(&text, &dictionary);
            let at = random.usize(..block.len());
            block[at] = [0, 255, random.u8(..)][at % 3];
            match lz4_flex::block::decompress_with_dict(&block, 2000, &dictionary) {
                Ok(wanted) => {
                    decompress(&block, &dictionary, wanted.len(), &mut out).unwrap();
                    assert_eq!(out, wanted);
                }
                // The fault may lie past the bytes that are asked for. It must only not panic.
                Err(_) => _ = decompress(&block, &dictionary, 200, &mut out),
            }
        }
    }
}
