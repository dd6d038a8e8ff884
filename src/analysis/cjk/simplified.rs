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
