//! The Russian stemmer of version 2.
//!
//! Snowball takes a noun's last letters for a verb's ending («кровать» and «кровь» share a stem).
//! This is a light stemmer in the manner of Dolamic and Savoy (2009): it removes one ending of a
//! noun or an adjective, and what it does to verbs it does to that result, so that all the forms of
//! a noun still agree. A verb keeps its theme vowel, which keeps it apart from the nouns of its root.
//!
//! No rule can tell that «альбом» is no case of «альб». So a document's word has one stem, and a
//! query's word looks for every stem that its other forms may have.

mod irregular;
mod verbs;

/// Of nouns and adjectives, the longest first.
const ENDINGS: &[&str] = &[
    "иями", "ьями", "ьего", "ьему", "ами", "ями", "ыми", "ими", "ого", "его", "ому", "ему", "иям",
    "иях", "ием", "ией", "иев", "ьям", "ьях", "ьем", "ьей", "ьев", "ьми", "ая", "яя", "ое", "ее",
    "ые", "ие", "ый", "ий", "ой", "ей", "ую", "юю", "ою", "ею", "ым", "им", "ом", "ем", "ых", "их",
    "ам", "ям", "ах", "ях", "ов", "ев", "ия", "ию", "ии", "ья", "ье", "ьи", "ью", "а", "я", "о",
    "е", "ы", "и", "у", "ю", "ь", "й",
];

/// No form of «еловый» is «елов», so a word with one of these need not look for «ел».
const ADJECTIVE_ENDINGS: &str = "ый ая ое ые ую ым ых ого ому ыми ия ие ию ии";

/// What stands before «ся» or «сь» in a reflexive verb or its participle.
const BEFORE_SYA: &str = "ть т л м шь й ь ая ее ие их ую его ему ими";
const BEFORE_S: &str = "ла ло ли те ти ю у я ши";

fn is_vowel(c: char) -> bool {
    "аеиоуыэюя".contains(c)
}

fn letters(word: &str) -> usize {
    word.chars().count()
}

fn without_last(word: &str) -> &str {
    word.strip_suffix(|_| true).unwrap_or(word)
}

fn is_one_of(list: &str, text: &str) -> bool {
    list.split(' ').any(|member| member == text)
}

/// The term of a word in lower case that has «е» for «ё».
pub(super) fn stem(word: &str) -> String {
    let plain = without_reflexive(word);
    if let Some(stem) = irregular::of_word(word).or_else(|| irregular::of_word(plain)) {
        return finish(stem);
    }
    let base = without_ending(plain);
    let ending = &plain[base.len()..];
    // «Понятие» is no form of «понять».
    if letters(ending) > 1 && ending.starts_with('и') && base.ends_with('т') {
        return base.to_owned();
    }
    finish(base)
}

/// Stems other than its own that the forms of `word` may have, in byte order.
pub(super) fn other_stems(word: &str) -> Vec<String> {
    let plain = without_reflexive(word);
    let base = without_ending(plain);
    let mut known = [word, plain].into_iter().filter_map(irregular::of_word);
    if known.next().or(irregular::of_stem(base)).is_some() {
        return Vec::new();
    }
    let mut stems = other_cuts(base, &plain[base.len()..]);
    // «Запись» only looks reflexive.
    if plain.len() < word.len() && word.ends_with("сь") {
        stems.push(finish(without_last(word)));
    }
    stems.extend(verbs::other_forms(plain).iter().map(|form| stem(form)));
    let own = stem(word);
    stems.retain(|stem| *stem != own);
    stems.sort_unstable();
    stems.dedup();
    stems
}

/// The stems of the forms in which the border between stem and ending seems to lie elsewhere.
fn other_cuts(base: &str, ending: &str) -> Vec<String> {
    let mut bases = Vec::new();
    // «Шалом» may have no ending, and «шаломы» then has a form that seems to have one.
    if ending.ends_with(['м', 'в', 'х']) {
        bases.push(format!("{base}{ending}"));
    }
    if !base.ends_with(is_vowel) && !is_one_of(ADJECTIVE_ENDINGS, ending) {
        bases.push(without_ending(base).to_owned());
    }
    // «Ковбой» seems to end as an adjective does, and «ковбои» does not.
    if is_one_of("ой ей ая яя ою ею ее ое", ending) {
        bases.push(format!("{base}{}", without_last(ending)));
    }
    let is_soft = is_one_of("й я и ем ев ям ях ями", ending);
    if is_soft && base.ends_with(['о', 'е']) && letters(base) > 3 {
        bases.push(without_last(base).to_owned());
    }
    // «Доволен» and «довольный», «уверен» and «уверенный».
    if let Some(start) = base.strip_suffix('н')
        && letters(start) > 3
    {
        if let Some(root) = start.strip_suffix('е').filter(|_| ending.is_empty()) {
            bases.extend(["н", "ьн", "енн"].map(|end| format!("{root}{end}")));
        } else if start.ends_with("ен") || start.ends_with("ан") {
            bases.push(start.to_owned());
        } else if !start.ends_with(|last| is_vowel(last) || last == 'н') {
            bases.push(format!("{}ен", start.trim_end_matches(['ь', 'й'])));
        }
    }
    bases.iter().map(|base| finish(base)).collect()
}

fn without_reflexive(word: &str) -> &str {
    for (particle, endings) in [("ся", BEFORE_SYA), ("сь", BEFORE_S)] {
        if let Some(verb) = word.strip_suffix(particle)
            && letters(verb) >= 3
            && endings.split(' ').any(|ending| verb.ends_with(ending))
        {
            return verb;
        }
    }
    word
}

fn without_ending(word: &str) -> &str {
    if irregular::of_stem(word).is_some() {
        return word;
    }
    let mut longest = None;
    for ending in ENDINGS {
        let Some(base) = word.strip_suffix(ending) else {
            continue;
        };
        if irregular::of_stem(base).is_some() {
            return base;
        }
        longest = longest.or(can_take(base, ending).then_some(base));
    }
    longest.unwrap_or(word)
}

/// Whether Russian spelling lets `ending` follow `base`, and enough of the word is left.
fn can_take(base: &str, ending: &str) -> bool {
    // Many short words only seem to have an ending such as «ом»: «гром», «плов», «Адам».
    let is_doubtful = ending.ends_with(['м', 'в']) && ending != "ым" || ending == "ах";
    if !base.contains(is_vowel) || letters(base) < 2 + usize::from(is_doubtful) {
        return false;
    }
    let follows_vowel = base.ends_with(is_vowel);
    match ending {
        // These follow a soft consonant, which the last letters of «модем» and «нагрев» lack.
        "ем" => follows_vowel || base.ends_with(|last| "жшчщцлрнт".contains(last)),
        "ев" => follows_vowel || base.ends_with(|last| "жшчщц".contains(last)),
        "ом" | "ов" | "ам" | "ах" | "ым" | "ых" => !follows_vowel,
        _ => true,
    }
}

/// Turns a word with no ending into a term.
fn finish(base: &str) -> String {
    if let Some(stem) = irregular::of_stem(base) {
        return stem.to_owned();
    }
    without_fleeting_vowel(verbs::without_tense(base))
}

/// «Подарок» and «подарки», «палец» and «пальцы», «боец» and «бойцы».
fn without_fleeting_vowel(stem: &str) -> String {
    let mut rest = stem.chars();
    if let (Some(last @ ('к' | 'ц')), Some(vowel)) = (rest.next_back(), rest.next_back())
        && matches!((vowel, last), ('е' | 'ь' | 'й', _) | ('о', 'к'))
        && rest.as_str().contains(is_vowel)
    {
        return format!("{}{last}", rest.as_str());
    }
    stem.to_owned()
}
