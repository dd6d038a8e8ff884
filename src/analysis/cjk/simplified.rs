//! Folds Traditional Chinese characters to Simplified ones.
//!
//! It goes by single characters, so that a word has the same terms in any context. The table comes
//! from OpenCC (see `simplified.LICENSE`). Stored terms depend on it, so it never changes.

/// Lines of two characters, each of three bytes, in the order of the first.
const TABLE: &[[u8; 7]] = {
    let (lines, rest) = include_bytes!("simplified.txt").as_chunks();
    assert!(rest.is_empty(), "the table's line ends have been converted");
    lines
};

pub(in crate::analysis) fn simplified(c: char) -> char {
    if c < '\u{3400}' {
        return c;
    }
    let mut bytes = [0; 4];
    let key = c.encode_utf8(&mut bytes).as_bytes();
    let found = TABLE.binary_search_by(|line| line[..3].cmp(key)).ok();
    let folded = found.and_then(|line| str::from_utf8(&TABLE[line][3..6]).ok());
    folded.and_then(|text| text.chars().next()).unwrap_or(c)
}

/// The other characters that fold to one of `sorted`.
pub(in crate::analysis) fn traditional_forms(sorted: &[char]) -> impl Iterator<Item = char> {
    let code =
        |[a, b, c]: [u8; 3]| u32::from(a & 15) << 12 | u32::from(b & 63) << 6 | u32::from(c & 63);
    // Most lines are ruled out by their last byte.
    let last_bytes = (sorted.iter()).fold(0_u64, |bits, &c| bits | 1 << (u32::from(c) & 63));
    let lines = TABLE
        .iter()
        .filter(move |line| last_bytes >> (line[5] & 63) & 1 == 1);
    lines.filter_map(move |&[a, b, c, x, y, z, _]| {
        let folded = char::from_u32(code([x, y, z]))?;
        sorted
            .binary_search(&folded)
            .ok()
            .and(char::from_u32(code([a, b, c])))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_found_and_folding_twice_changes_nothing() {
        for line in include_str!("simplified.txt").lines() {
            let pair: Vec<char> = line.chars().collect();
            assert_eq!(simplified(pair[0]), pair[1]);
            assert_eq!(simplified(pair[1]), pair[1]);
        }
    }
}
