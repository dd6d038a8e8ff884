//! Finds the words in a run of characters of a script that is indexed by characters and pairs.

use crate::analysis::Analyzer;

/// A longer run of Hangul or katakana is no one word.
const LONGEST_WORD: usize = 16;

/// Holds the Chinese dictionary, once a text has needed it.
#[derive(Default)]
pub(in crate::mining) struct Cutter {
    #[cfg(feature = "chinese-keywords")]
    jieba: std::sync::OnceLock<jieba_rs::Jieba>,
}

#[derive(Clone, Copy, PartialEq)]
enum Script {
    Han,
    /// In Japanese it mostly writes endings and particles.
    Hiragana,
    Katakana,
    Hangul,
    Other,
}

fn script(character: &str) -> Script {
    match character.chars().next().map_or(0, u32::from) {
        0x3040..=0x309f => Script::Hiragana,
        0x30a0..=0x30ff | 0xff66..=0xff9f => Script::Katakana,
        0x1100..=0x11ff | 0xac00..=0xd7af => Script::Hangul,
        0x3005..=0x3007 | 0x3400..=0x9fff | 0xf900..=0xfaff | 0x2_0000.. => Script::Han,
        _ => Script::Other,
    }
}

impl Cutter {
    pub(super) fn cut(&self, analyzer: &Analyzer, run: &[&str], visit: &mut dyn FnMut(&str)) {
        for characters in run.chunk_by(|a, b| script(a) == script(b)) {
            match script(characters[0]) {
                Script::Hiragana => {}
                Script::Katakana | Script::Hangul if characters.len() <= LONGEST_WORD => {
                    visit(&characters.concat());
                }
                #[cfg(feature = "chinese-keywords")]
                Script::Han => {
                    let (jieba, text) = (
                        self.jieba.get_or_init(jieba_rs::Jieba::new),
                        characters.concat(),
                    );
                    jieba
                        .cut(&text, true)
                        .iter()
                        .for_each(|token| visit(token.word));
                }
                _ => pairs(analyzer, characters, visit),
            }
        }
    }
}

/// The best guess with no dictionary: each pair of characters, neither of which is a stop word.
fn pairs(analyzer: &Analyzer, characters: &[&str], visit: &mut dyn FnMut(&str)) {
    for stretch in characters.split(|character| analyzer.is_stop_word(character)) {
        stretch.windows(2).for_each(|pair| visit(&pair.concat()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_no_dictionary_pairs_stop_at_stop_words() {
        let mut found = Vec::new();
        let characters = ["北", "京", "的", "图", "书", "馆"];
        pairs(&Analyzer::standard(), &characters, &mut |word| {
            found.push(word.to_owned())
        });
        assert_eq!(found, ["北京", "图书", "书馆"]);
    }
}
