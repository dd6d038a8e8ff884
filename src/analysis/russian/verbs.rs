//! Russian verbs: what an index keeps of one, and which other forms a query looks for.

use super::{is_one_of, is_vowel, letters, without_last};

/// The endings that show a query's word to be a verb, if a theme vowel comes before them.
const VERB_ENDINGS: &str = "ть т шь те л ла ло ли";

/// The consonants that change in the present tense: «писать» and «пишет», «любить» and «люблю».
const MUTATIONS: [(&str, &str); 13] = [
    ("ск", "щ"),
    ("ст", "щ"),
    ("с", "ш"),
    ("х", "ш"),
    ("з", "ж"),
    ("д", "ж"),
    ("т", "ч"),
    ("к", "ч"),
    ("б", "бл"),
    ("в", "вл"),
    ("м", "мл"),
    ("п", "пл"),
    ("ф", "фл"),
];

/// Infinitives with no theme vowel, each with the ends of some other forms.
const CONSONANT_STEMS: [(&str, &str); 7] = [
    ("йти", "йдет йдут шел шла"),
    ("вести", "ведет ведут вел"),
    ("нести", "несет несут нес несла"),
    ("расти", "растет растут рос росла"),
    ("асть", "адет адут ал"),
    ("зти", "зет зут зла"),
    ("ечь", "ечет екут екла ежет егут егла"),
];

/// What a tense or a participle leaves after its ending, with the vowels that it can follow.
const TENSES: [(&str, &str); 5] = [
    ("вш", "аяеиуы"),
    ("т", "аяеиуюы"),
    ("л", "аяеиуы"),
    ("ш", "еи"),
    ("щ", "аяую"),
];

/// Cuts what may be a verb back to its theme vowel: «читает», «читал» and «читать» to «чита».
pub(super) fn without_tense(base: &str) -> &str {
    let theme = TENSES.iter().find_map(|(tense, vowels)| {
        let theme = base.strip_suffix(tense)?;
        theme
            .ends_with(|last| vowels.contains(last))
            .then_some(theme)
    });
    let Some(theme) = theme else {
        return base;
    };
    let root = without_last(theme);
    if letters(root) < 3 || !root.contains(is_vowel) {
        return base;
    }
    if theme.ends_with(['е', 'ю']) && root.ends_with(['а', 'я', 'е', 'у', 'ю', 'о']) {
        return root;
    }
    theme
}

/// If `word` may be a verb, forms of it in which the theme vowel or the root's last consonant
/// differs. Most are no words at all, and cost a lookup that finds nothing.
pub(super) fn other_forms(word: &str) -> Vec<String> {
    let mut forms = Vec::new();
    let mut add = |root: &str, endings: &str| {
        forms.extend(endings.split(' ').map(|ending| format!("{root}{ending}")));
    };
    for (infinitive, endings) in CONSONANT_STEMS {
        if let Some(start) = word.strip_suffix(infinitive).filter(|s| letters(s) > 1) {
            add(start, endings);
        }
    }
    let mut themes = VERB_ENDINGS
        .split(' ')
        .filter_map(|end| word.strip_suffix(end));
    let Some(theme) = themes.find(|theme| theme.ends_with(is_vowel)) else {
        return forms;
    };
    let root = without_last(theme);
    if letters(root) < 2 || !root.contains(is_vowel) {
        return forms;
    }
    let is_present = is_one_of("т шь те", &word[theme.len()..]);
    let is_infinitive = word.ends_with("ть");
    let ends_in_husher = root.ends_with(['ж', 'ш', 'ч', 'щ']);
    let mutated = exchanged(root, MUTATIONS).next();
    let mutated = mutated.as_deref().unwrap_or(root);
    match &theme[root.len()..] {
        "е" | "ю" if root.ends_with(is_vowel) => match root.strip_suffix('у') {
            Some(start) => add(start, "овать евать"),
            None => add(root, "ть вать"),
        },
        "а" if root.ends_with("ов") || root.ends_with("ев") => {
            add(without_last(without_last(root)), "ует");
            add(root, "ан анный");
        }
        "а" if ["дав", "став", "знав"]
            .iter()
            .any(|end| root.ends_with(end)) =>
        {
            add(without_last(root), "ет");
        }
        "а" if ends_in_husher => add(root, "ит"),
        "я" if root.ends_with('о') => add(root, "ит"),
        "а" if is_infinitive => {
            add(mutated, "ет ут");
            add(root, "ан анный");
        }
        "а" if !is_present => add(mutated, "ет ут"),
        "у" => add(root, "ет"),
        "е" if is_present => {
            add(root, "ут");
            let reversed = MUTATIONS.map(|(plain, mutated)| (mutated, plain));
            exchanged(root, reversed).for_each(|plain| add(&plain, "ать"));
        }
        "я" if !is_present => {}
        "и" | "е" | "я" => {
            add(
                root,
                if ends_in_husher {
                    "ит ат"
                } else {
                    "ит ят"
                },
            );
            if is_present {
                add(root, "еть");
            }
            if is_infinitive {
                add(mutated, "ю ен енный");
            }
        }
        _ => {}
    }
    forms
}

/// `root` with its end exchanged, for each pair whose first member it ends with.
fn exchanged(root: &str, pairs: [(&str, &str); 13]) -> impl Iterator<Item = String> {
    pairs.into_iter().filter_map(move |(from, to)| {
        let start = root.strip_suffix(from)?;
        Some(format!("{start}{to}"))
    })
}
