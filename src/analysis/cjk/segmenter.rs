//! Finds the words in a run of CJK characters, for showing them to a reader.

use super::Script;
use crate::analysis::Analyzer;

/// A longer run of Hangul or katakana is no one word.
const MAX_WORD_CHARS: usize = 16;

/// Holds the Chinese dictionary, once a text has needed it.
#[derive(Default)]
pub(crate) struct Segmenter {
    #[cfg(feature = "chinese-keywords")]
    jieba: crate::once::Once<jieba_rs::Jieba>,
}

fn script(character: &str) -> Script {
    character.chars().next().map_or(Script::Other, Script::of)
}

impl Segmenter {
    pub(in crate::analysis) fn cut(
        &self,
        analyzer: &Analyzer,
        run: &[&str],
        visit: &mut dyn FnMut(&str),
    ) {
        for characters in run.chunk_by(|a, b| script(a) == script(b)) {
            match script(characters[0]) {
                Script::Hiragana => {}
                Script::Katakana | Script::Hangul if characters.len() <= MAX_WORD_CHARS => {
                    visit(&characters.concat());
                }
                #[cfg(feature = "chinese-keywords")]
                Script::Han => {
                    let jieba = self.jieba.get_or_init(jieba_rs::Jieba::new);
                    let text = characters.concat();
                    jieba
                        .cut(&text, true)
                        .iter()
                        .for_each(|token| visit(token.word));
                }
                _ => bigrams(analyzer, characters, visit),
            }
        }
    }
}

/// The best guess with no dictionary: each bigram, neither of whose characters is a stop word.
fn bigrams(analyzer: &Analyzer, characters: &[&str], visit: &mut dyn FnMut(&str)) {
    for stretch in characters.split(|character| analyzer.is_stop_word(character)) {
        stretch.windows(2).for_each(|pair| visit(&pair.concat()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_no_dictionary_bigrams_stop_at_stop_words() {
        let mut found = Vec::new();
        let characters = ["北", "京", "的", "图", "书", "馆"];
        bigrams(&Analyzer::standard(), &characters, &mut |word| {
            found.push(word.to_owned())
        });
        assert_eq!(found, ["北京", "图书", "书馆"]);
    }
}
