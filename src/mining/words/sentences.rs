//! Cuts text into sentences.
//!
//! Unicode's rules end a sentence at each line break and after "Dr.", and never in text that is all
//! lower case, so they suit few real files.

/// Shortened words that a name or a number follows more often than a new sentence does.
const ABBREVIATIONS: [&str; 36] = [
    "mr", "mrs", "ms", "dr", "prof", "st", "mt", "gen", "sen", "rev", "vs", "cf", "fig", "eq",
    "vol", "pp", "approx", "ул", "им", "пр", "пер", "проф", "акад", "тов", "см", "рис", "табл",
    "стр", "гл", "св", "напр", "ок", "пос", "оз", "обл", "ст",
];

fn is_wide_stop(c: char) -> bool {
    matches!(c, '。' | '！' | '？' | '｡')
}

fn is_stop(c: char) -> bool {
    matches!(c, '.' | '!' | '?' | '…' | '．' | '؟' | '।') || is_wide_stop(c)
}

fn is_closer(c: char) -> bool {
    "\"')]»”’」』）】》*_".contains(c)
}

/// Whether a sentence in `text` ends with a stop.
pub(super) fn is_prose(text: &str) -> bool {
    split(text)
        .iter()
        .any(|sentence| sentence.trim_end_matches(is_closer).ends_with(is_stop))
}

/// The sentences as they are written, each with a letter or a digit.
pub(super) fn split(text: &str) -> Vec<&str> {
    let text = text.trim_start_matches('\u{feff}');
    let has_capitals = text.contains(char::is_uppercase);
    let mut sentences = Vec::new();
    for mut rest in paragraphs(text) {
        while !rest.is_empty() {
            let sentence;
            (sentence, rest) = rest.split_at(end_of_sentence(rest, has_capitals));
            sentences.extend(Some(sentence.trim()).filter(|s| s.contains(char::is_alphanumeric)));
        }
    }
    sentences
}

/// Cuts at each line break that wrapping cannot explain.
fn paragraphs(text: &str) -> Vec<&str> {
    let width = |line: &str| {
        line.trim_end()
            .chars()
            .map(|c| 1 + usize::from(c >= '\u{2e80}'))
            .sum()
    };
    let widest: usize = text.lines().map(width).max().unwrap_or(0);
    let mut paragraphs = Vec::new();
    let mut start = 0;
    let mut end = 0;
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        end += line.len();
        let next = lines.peek().map_or("", |next| next.trim());
        let is_short = width(line) < (widest * 2 / 3).clamp(30, 50);
        let goes_on =
            next.starts_with(char::is_lowercase) || line.trim_end().ends_with([',', '，', '、']);
        if next.is_empty() || starts_an_item(next) || line.starts_with('#') || is_short && !goes_on
        {
            paragraphs.push(&text[start..end]);
            start = end;
        }
    }
    paragraphs
}

/// Whether a line starts as a heading or an item of a list does.
fn starts_an_item(line: &str) -> bool {
    let marker = line.split_whitespace().next().unwrap_or_default();
    let number = marker.strip_suffix(['.', ')']).unwrap_or_default();
    matches!(marker, "-" | "*" | "•") || marker.starts_with('#') || number.parse::<u8>().is_ok()
}

fn end_of_sentence(text: &str, has_capitals: bool) -> usize {
    let mut from = 0;
    while let Some(found) = text[from..].find(is_stop) {
        let (before, stops) = text.split_at(from + found);
        let after = stops.trim_start_matches(|c| is_stop(c) || is_closer(c));
        from = text.len() - after.len();
        let stops = &text[before.len()..from];
        let follows_wide =
            before.ends_with(|c| c >= '\u{2e80}') && after.starts_with(|c| c >= '\u{2e80}');
        if stops.contains(is_wide_stop) || follows_wide {
            return from;
        }
        let next = after.trim_start().trim_start_matches(['—', '–', ' ']);
        let goes_on = has_capitals && next.starts_with(char::is_lowercase);
        if after.starts_with(char::is_whitespace)
            && !goes_on
            && !(stops == "." && is_shortened(before, next))
        {
            return from;
        }
    }
    text.len()
}

/// Whether a full stop between the two belongs to an initial, an abbreviation or an item's number.
fn is_shortened(before: &str, next: &str) -> bool {
    let (earlier, word) = before.split_at(before.trim_end_matches(char::is_alphanumeric).len());
    let is_letter = word.chars().count() == 1 && word.starts_with(char::is_alphabetic);
    let stands_alone =
        earlier.is_empty() || earlier.ends_with(|c: char| c.is_whitespace() || ".(«".contains(c));
    let word_before = earlier.trim_end();
    // «в 1961 г. Он…» and "… than I. He…" end their sentences.
    let ends_anyway =
        word == "I" || word == "я" || word_before.ends_with(|c: char| c.is_ascii_digit());
    is_letter && stands_alone && !ends_anyway
        || ABBREVIATIONS.contains(&&*word.to_lowercase()) && !ends_anyway
        || word == "No" && next.starts_with(|c: char| c.is_ascii_digit())
        || word_before.is_empty() && word.parse::<u8>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sentences_end_where_a_reader_would_end_them() {
        for marked in [
            "Dr. Watson met J. R. Smith at 3.15 p.m. on Monday.| “Why?” he asked.| Nobody knew!",
            "See fig. 2, e.g. No. 5.| It isn't.| So do I.| Version 1.2 is at example.org now",
            "А. С. Пушкин жил на ул. Мойки, т. е. в центре.| Это было в 1836 г.| Он писал…| Всё.",
            "— Кто там? — спросил он.| Тишина.",
            "今天下雨。|他说：“不去了！”|真的吗?|是的",
            "a wing in a slipstream .| an experimental study was made .",
            "A title\r\n|This line is long enough to have been wrapped before the name of\r\nLondon.| Next.",
            "# Notes\n|buy these\n|- milk\n|- eggs\n\n|1. First item\n|2. Second item",
        ] {
            let wanted: Vec<_> = marked.split('|').map(str::trim).collect();
            assert_eq!(split(&marked.replace('|', "")), wanted);
        }
    }

    #[test]
    fn no_letter_is_lost_from_any_text() {
        let alphabet: Vec<_> = "aB1я中 \n\r.!。\"-#,".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        let letters = |text: &str| text.matches(char::is_alphanumeric).collect::<String>();
        for _ in 0..3000 {
            let text: String = (0..random.usize(..40))
                .map(|_| alphabet[random.usize(..alphabet.len())])
                .collect();
            assert_eq!(letters(&split(&text).concat()), letters(&text), "{text:?}");
        }
    }
}
