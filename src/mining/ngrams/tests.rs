use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;

type Row = BTreeMap<String, u32>;

fn random_text(random: &mut Rng) -> String {
    let pieces = [
        "a", "b", "_", "abababab", "é", "я", "猫", "𝒳", "👍", "\0", ",", " ", " ", "\n", "\u{1c}",
        "\u{3000}",
    ];
    (0..random.usize(..90))
        .map(|_| pieces[random.usize(..pieces.len())])
        .collect()
}

fn runs(units: &[String], sizes: RangeInclusive<usize>, joint: &str) -> Vec<String> {
    sizes
        .flat_map(|size| units.windows(size).map(|run| run.join(joint)))
        .collect()
}

fn plain_ngrams(unit: Unit, sizes: RangeInclusive<usize>, text: &str) -> Vec<String> {
    let is_space = |c: char| c.is_whitespace() || c == '\u{1c}';
    let characters = |text: &str| text.chars().map(String::from).collect::<Vec<_>>();
    match unit {
        Unit::Word => {
            let tokens = text.split(|c: char| !c.is_alphanumeric() && c != '_');
            let tokens = tokens.filter(|token| token.chars().count() >= 2 && *token != "ab");
            runs(&tokens.map(String::from).collect::<Vec<_>>(), sizes, " ")
        }
        Unit::Character => {
            let all: Vec<_> = text.chars().collect();
            let groups = all.chunk_by(|a, b| is_space(*a) && is_space(*b));
            let collapsed = groups.map(|group| if group.len() > 1 { ' ' } else { group[0] });
            runs(&characters(&String::from_iter(collapsed)), sizes, "")
        }
        Unit::CharacterInWord => {
            let of_word = |word| {
                let padded = format!(" {word} ");
                let found = runs(&characters(&padded), sizes.clone(), "");
                if found.is_empty() {
                    vec![padded]
                } else {
                    found
                }
            };
            text.split(is_space)
                .filter(|word| !word.is_empty())
                .flat_map(of_word)
                .collect()
        }
    }
}

fn rows(counts: &NgramCounts) -> Vec<Row> {
    let terms: Vec<_> = counts
        .terms()
        .map(|term| str::from_utf8(term).unwrap())
        .collect();
    assert!(terms.is_sorted_by(|a, b| a < b));
    let entry = |at: u64| {
        let column = counts.columns()[at as usize];
        (
            terms[column as usize].to_owned(),
            counts.counts()[at as usize],
        )
    };
    counts
        .row_starts()
        .windows(2)
        .map(|span| (span[0]..span[1]).map(entry).collect())
        .collect()
}

#[test]
fn counts_are_those_of_a_plain_model() {
    let mut random = Rng::with_seed(1);
    for round in 0..300 {
        let unit = [Unit::Word, Unit::Character, Unit::CharacterInWord][round % 3];
        let shortest = random.usize(1..6);
        let sizes = shortest..=shortest + random.usize(..3);
        let mut counter = NgramCounter::new(unit, sizes.clone())
            .unwrap()
            .stop_words(["ab"]);
        if random.bool() {
            let class = "ab_éя猫𝒳".chars().map(|c| c as u32..c as u32 + 1);
            counter = counter.tokens(class.chain([97..99, 5..5]), 2);
        }
        let mut wanted = vec![Row::new(); 6];
        for row in &mut wanted {
            let text = random_text(&mut random);
            counter.add(&text).unwrap();
            for ngram in plain_ngrams(unit, sizes.clone(), &text) {
                *row.entry(ngram).or_default() += 1;
            }
        }
        let df = random.u64(1..3)..random.u64(3..8);
        let all = wanted.clone();
        let df_of = |term: &String| all.iter().filter(|row| row.contains_key(term)).count() as u64;
        wanted
            .iter_mut()
            .for_each(|row| row.retain(|term, _| df.contains(&df_of(term))));
        assert_eq!(rows(&counter.finish(df)), wanted, "{unit:?} {sizes:?}");
    }
}

#[test]
fn ill_formed_bytes_still_get_a_row() {
    let mut random = Rng::with_seed(2);
    for unit in [Unit::Word, Unit::Character, Unit::CharacterInWord] {
        let counter = NgramCounter::new(unit, 1..=3).unwrap();
        let mut counter = counter.tokens([0..32, 33..u32::MAX], 1);
        for len in 0..200 {
            counter
                .add(Vec::from_iter((0..len).map(|_| random.u8(..))))
                .unwrap();
        }
        assert_eq!(counter.finish(..).row_starts().len(), 201);
    }
}

#[test]
fn sizes_start_at_one() {
    assert!(NgramCounter::words(0..=1).is_err());
    assert!(NgramCounter::words(RangeInclusive::new(2, 1)).is_err());
}
