//! Running text, indented and wrapped for a person to read.

use std::io::{self, Write};
use std::ops::Range;

use super::{Safe, Style};

const COLUMNS: usize = 80;

/// Close enough for wrapping: East Asian scripts and emoji take two columns.
pub fn width(c: char) -> usize {
    1 + usize::from(matches!(c, '\u{2e80}'..='\u{d7af}' | '\u{ff00}'..='\u{ff60}' | '\u{1f300}'..))
}

/// The stretches that no line break may split: words, and single wide characters.
fn pieces(text: &str) -> Vec<Range<usize>> {
    let mut pieces: Vec<Range<usize>> = Vec::new();
    let mut open = false;
    for (at, c) in text.char_indices() {
        let (wide_letter, end) = (width(c) == 2 && c.is_alphanumeric(), at + c.len_utf8());
        match pieces.last_mut() {
            _ if c.is_whitespace() => {}
            Some(piece) if open && !wide_letter => piece.end = end,
            _ => pieces.push(at..end),
        }
        open = !c.is_whitespace();
    }
    pieces
}

/// Whether `gap` is only a line's end inside text that has no spaces, such as Chinese.
fn is_wrapped_wide(text: &str, gap: Range<usize>) -> bool {
    // Korean has spaces.
    let is_wide = |c| width(c) == 2 && !('가'..='힣').contains(&c);
    text[gap.clone()].matches('\n').count() == 1
        && text[..gap.start].ends_with(is_wide)
        && text[gap.end..].starts_with(is_wide)
}

/// Writes `text` with its white space collapsed and the sorted byte ranges `marks` highlighted.
pub fn paragraph(
    out: &mut impl Write,
    style: Style,
    indent: usize,
    text: &str,
    marks: &[Range<usize>],
) -> io::Result<()> {
    let (mut column, mut end) = (0, 0);
    for piece in pieces(text) {
        let gap = usize::from(piece.start > end && !is_wrapped_wide(text, end..piece.start));
        let needed: usize = text[piece.clone()].chars().map(width).sum();
        if column == 0 || column + gap + needed > COLUMNS {
            write!(out, "{}{:indent$}", if column > 0 { "\n" } else { "" }, "")?;
            column = indent + needed;
        } else {
            write!(out, "{:gap$}", "")?;
            column += gap + needed;
        }
        end = piece.start;
        for mark in marks {
            let (from, to) = (mark.start.max(end), mark.end.min(piece.end));
            if from < to {
                let marked = style.highlight(Safe(&text[from..to]));
                write!(out, "{}{marked}", Safe(&text[end..from]))?;
                end = to;
            }
        }
        write!(out, "{}", Safe(&text[end..piece.end]))?;
        end = piece.end;
    }
    if column > 0 {
        writeln!(out)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(text: &str) -> String {
        let mut out = Vec::new();
        paragraph(&mut out, Style::stdout(), 2, text, &[]).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn lines_break_between_words_and_between_wide_characters() {
        let full = ["abcdefghi"; 7].join(" ");
        let expected = format!("  {full}\n  abcdefghi\n");
        assert_eq!(wrapped(&"abcdefghi\n\t".repeat(8)), expected);
        let expected = format!("  {}\n  猫。\n", "猫".repeat(38));
        assert_eq!(wrapped(&("猫".repeat(39) + "。")), expected);
        assert_eq!(wrapped("内\n  核\n\n猫 狗\nok"), "  内核 猫 狗 ok\n");
    }
}
