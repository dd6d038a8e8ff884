//! Random documents and queries, skewed as real ones are.

use fastrand::Rng;
use lexmap::{Bm25Idf, Date, Document, Number, SearchOptions};

use super::model::{Ask, PREFIX_TERMS, Role, TYPED_TERMS};

pub const TEXT_FIELDS: [&str; 2] = ["body", "title"];

/// For a decay. A few of the dates are in the future.
pub const NOW: i64 = 15_000 * 3_600_000_000;
pub const HALF_LIFE: std::time::Duration = std::time::Duration::from_secs(100 * 86_400);

pub fn id(rng: &mut Rng, ids: usize) -> String {
    format!("d{}", rng.usize(..ids))
}

/// Any hour of three years around 1970.
fn date(rng: &mut Rng) -> Date {
    Date::from_micros(rng.i64(-10_000..17_000) * 3_600_000_000)
}

/// Quarters, whose sums are exact, as integers and as floats.
fn price(rng: &mut Rng) -> Number {
    let quarters = rng.i32(-40..4000);
    if quarters % 4 == 0 && rng.bool() {
        return (quarters / 4).into();
    }
    (f64::from(quarters) / 4.0).into()
}

/// A vocabulary in which a word's frequency falls with its number.
pub struct Language {
    words: f64,
    longest: f64,
    longest_title: usize,
}

/// From 1 to `most`, with each doubling as likely as the next.
fn skewed(rng: &mut Rng, most: f64) -> usize {
    most.powf(rng.f64()) as usize
}

impl Language {
    pub fn new(rng: &mut Rng) -> Self {
        Self {
            words: [12.0, 300.0, 3000.0][rng.usize(..3)],
            longest: [20.0, 60.0][rng.usize(..2)],
            longest_title: [4, 4, 4, usize::MAX][rng.usize(..4)],
        }
    }

    /// Thousands of words, in documents so short that some have only rare ones.
    pub fn of_rare_words() -> Self {
        Self {
            words: 30_000.0,
            longest: 12.0,
            longest_title: 4,
        }
    }

    fn word(&self, rng: &mut Rng) -> String {
        format!("w{}", skewed(rng, self.words))
    }

    fn words(&self, rng: &mut Rng, count: usize) -> Vec<String> {
        (0..count).map(|_| self.word(rng)).collect()
    }

    /// `stretch` scales the lengths, so that segments differ in their averages.
    pub fn document(&self, rng: &mut Rng, id: String, stretch: f64) -> Document {
        let mut document = Document::new(id);
        for _ in 0..[1, 1, 1, 2, 3, 0][rng.usize(..6)] {
            let longest = if rng.u32(..300) == 0 {
                2000.0
            } else {
                self.longest * stretch
            };
            let (field, count) = (
                TEXT_FIELDS[rng.usize(..3) / 2],
                skewed(rng, longest) - usize::from(rng.u8(..20) == 0),
            );
            // Some languages have short titles, which get lists of their own.
            let count = if field == "title" {
                count.min(self.longest_title)
            } else {
                count
            };
            document = document.text(field, self.words(rng, count).join(" "));
        }
        for _ in 0..rng.usize(..3) {
            document = match rng.u8(..5) {
                0 | 1 => document.keyword("tag", format!("t{}", skewed(rng, 200.0))),
                2 | 3 => document.number("year", rng.i64(-50..50)),
                _ => document.bytes("blob", [rng.u8(..)]),
            };
        }
        if rng.u8(..8) > 0 {
            document = document.number("price", price(rng));
        }
        if rng.u8(..4) == 0 {
            document = document.date("day", date(rng));
        }
        document
    }

    pub fn ask(&self, rng: &mut Rng, ids: usize) -> Ask {
        let mut ask = self.unboosted(rng, ids);
        while rng.u8(..5) == 0 {
            let amount = [-2.0, 0.0, 0.1, 1.0, 10.0][rng.usize(..5)];
            ask = if rng.bool() {
                Ask::BoostBy(["price", "year"][rng.usize(..2)], amount, ask.into())
            } else {
                let bonus = Ask::Constant(amount, self.condition(rng, ids).into());
                Ask::Boolean(vec![(Role::Must, ask), (Role::Should, bonus)])
            };
        }
        ask
    }

    fn unboosted(&self, rng: &mut Rng, ids: usize) -> Ask {
        let plain = |rng: &mut Rng, role, most| {
            let count = skewed(rng, most) + 1;
            Ask::Boolean(
                self.words(rng, count)
                    .into_iter()
                    .map(|word| (role, Ask::phrase(vec![word], 0)))
                    .collect(),
            )
        };
        match rng.u8(..14) {
            13 => {
                let count = rng.usize(1..7);
                Ask::Some(self.words(rng, count), rng.usize(..5))
            }
            0..3 => plain(rng, Role::Should, 40.0),
            3 => plain(rng, Role::Must, 4.0),
            4 => Ask::Boolean(vec![
                (Role::Must, plain(rng, Role::Should, 8.0)),
                (Role::Filter, self.condition(rng, ids)),
            ]),
            5 | 6 => self.leaf(rng),
            7 => self.condition(rng, ids),
            8 | 9 => {
                let role = [Role::Should, Role::Should, Role::Must][rng.usize(..3)];
                let word = |rng: &mut Rng| match rng.u8(..3) {
                    0 => Ask::phrase(self.words(rng, 1), 0),
                    _ => self.expansion(rng),
                };
                Ask::Boolean((0..rng.usize(2..5)).map(|_| (role, word(rng))).collect())
            }
            _ => self.tree(rng, ids, 2),
        }
    }

    /// In the larger vocabularies, many have more terms than are scored.
    pub fn expansion(&self, rng: &mut Rng) -> Ask {
        let count = 1 + usize::from(rng.u8(..5) == 0);
        let mut words = self.words(rng, count);
        if rng.u8(..4) == 0 {
            return Ask::Fuzzy(format!("w{}", rng.u32(..400)), rng.u32(1..3));
        }
        if rng.u8(..5) == 0 {
            let shape = ["*#", "w*#", "w#*#", "*#*"][rng.usize(..4)];
            return Ask::Wildcard(shape.replace('#', &rng.u32(..12).to_string()));
        }
        if rng.u8(..6) == 0 {
            words.last_mut().unwrap().truncate(1);
        }
        Ask::Prefix(words, [PREFIX_TERMS, TYPED_TERMS][rng.usize(..2)])
    }

    fn leaf(&self, rng: &mut Rng) -> Ask {
        let count = rng.usize(2..5).min(rng.usize(2..5));
        let mut ask = match rng.u8(..10) {
            0..4 => Ask::phrase(self.words(rng, 1), 0),
            4..7 => Ask::phrase(self.words(rng, count), 0),
            7 => Ask::phrase(self.words(rng, count), rng.u32(1..6)),
            8 => Ask::Synonyms(self.words(rng, count)),
            _ => self.expansion(rng),
        };
        if rng.u8(..6) == 0 {
            ask = Ask::Field(TEXT_FIELDS[rng.usize(..2)], ask.into());
        }
        if rng.u8(..6) == 0 {
            ask = Ask::Boost([0.0, 0.1, 3.0, 1000.0][rng.usize(..4)], ask.into());
        }
        ask
    }

    pub fn condition(&self, rng: &mut Rng, ids: usize) -> Ask {
        let tag = |rng: &mut Rng| format!("t{}", skewed(rng, 200.0));
        let members = [0, 1, 3, 12, 60][rng.usize(..5)];
        match rng.u8(..25) {
            21.. => self.pattern(rng),
            13 => Ask::TagSet((0..members).map(|_| tag(rng)).collect()),
            14 => Ask::YearSet((0..members).map(|_| rng.i64(-60..60)).collect()),
            15 => Ask::DaySet(
                (0..members.min(3))
                    .map(|_| (date(rng), date(rng)))
                    .collect(),
            ),
            // And, or, and not. Each has so few members that the tree ends.
            16 | 17 => {
                let role = [Role::Filter, Role::Should][rng.usize(..2)];
                Ask::Boolean(
                    (0..rng.usize(..4))
                        .map(|_| (role, self.condition(rng, ids)))
                        .collect(),
                )
            }
            18 | 19 => Ask::Boolean(vec![
                (Role::Filter, Ask::Everything),
                (Role::MustNot, self.condition(rng, ids)),
            ]),
            20 => Ask::Boolean(vec![
                (Role::Should, self.condition(rng, ids)),
                (Role::Should, self.tree(rng, ids, 0).unscored()),
            ]),
            0..3 => Ask::Keyword(tag(rng)),
            3 | 4 => Ask::Range(rng.i64(-60..40), rng.i64(-20..60)),
            5 => Ask::Ids((0..skewed(rng, 600.0)).map(|_| id(rng, ids)).collect()),
            6 => Ask::Tags(tag(rng), tag(rng)),
            7 => Ask::TagPrefix(tag(rng)),
            8 => Ask::Days(date(rng), date(rng)),
            9 => Ask::Has(["tag", "year", "day", "price", "title"][rng.usize(..5)]),
            10 => Ask::IdPrefix(id(rng, 30)),
            11 => {
                let years = (0..rng.usize(1..9)).map(|_| rng.i64(-50..50));
                Ask::Boolean(
                    years
                        .map(|year| (Role::Should, Ask::Range(year, year + 2)))
                        .collect(),
                )
            }
            _ => Ask::Everything,
        }
    }

    /// A substring or a regular expression that tests something.
    pub fn pattern(&self, rng: &mut Rng) -> Ask {
        let field = ["body", "body", "title", "tag"][rng.usize(..4)];
        let piece = |rng: &mut Rng| {
            let text = match field {
                "tag" => format!("t{}", skewed(rng, 200.0)),
                _ => self.words(rng, 3).join(" "),
            };
            let start = rng.usize(..text.len());
            text[start..rng.usize(start + 1..=text.len())].to_owned()
        };
        if rng.bool() {
            return Ask::Contains(field, piece(rng));
        }
        let shapes = [
            "@|@",
            "^@",
            "@$",
            "@.{0,4}@",
            "(?i)W@",
            "@[1-3]+@?",
            r"\b@\b",
            "(@)+w(@|@)",
            "[2-4]{2}",
            "@(@)*",
        ];
        let parts = shapes[rng.usize(..shapes.len())]
            .split('@')
            .map(str::to_owned);
        Ask::Regex(
            field,
            parts
                .reduce(|start, next| start + &piece(rng) + &next)
                .unwrap(),
        )
    }

    /// What a delete is by.
    pub fn doomed(&self, rng: &mut Rng, ids: usize) -> Ask {
        let condition = (Role::Filter, self.condition(rng, ids));
        match rng.u8(..3) {
            0 => condition.1,
            1 => Ask::Boolean(vec![condition, (Role::Must, self.expansion(rng))]),
            _ => Ask::Boolean(vec![condition, (Role::MustNot, self.expansion(rng))]),
        }
    }

    fn tree(&self, rng: &mut Rng, ids: usize, depth: u32) -> Ask {
        let clause = |rng: &mut Rng| {
            let role = [
                Role::Should,
                Role::Should,
                Role::Should,
                Role::Must,
                Role::Filter,
                Role::MustNot,
            ][rng.usize(..6)];
            match rng.u8(..8) {
                0 | 1 if depth > 0 => (role, self.tree(rng, ids, depth - 1)),
                2 => (role, self.condition(rng, ids)),
                3 => (
                    role,
                    Ask::Constant(rng.f32() * 8.0 - 1.0, self.leaf(rng).into()),
                ),
                _ => (role, self.leaf(rng)),
            }
        };
        Ask::Boolean((0..rng.usize(1..5)).map(|_| clause(rng)).collect())
    }
}

#[derive(Debug)]
pub struct Ranking {
    pub k1: f64,
    pub b: f64,
    pub idf: Bm25Idf,
    pub title_weight: Option<f64>,
    pub fades: bool,
    pub threads: usize,
}

impl Ranking {
    pub fn plain() -> Self {
        Self {
            k1: 1.2,
            b: 0.75,
            idf: Bm25Idf::Positive,
            title_weight: None,
            fades: false,
            threads: 1,
        }
    }

    pub fn random(rng: &mut Rng) -> Self {
        Self {
            k1: [1.2, 1.2, 1.2, 0.0, rng.f64() * 3.0, 1000.0][rng.usize(..6)],
            b: [0.75, 0.75, 0.0, 1.0, rng.f64()][rng.usize(..5)],
            idf: if rng.u8(..5) == 0 {
                Bm25Idf::Robertson
            } else {
                Bm25Idf::Positive
            },
            fades: rng.u8(..5) == 0,
            title_weight: (rng.u8(..3) == 0).then(|| [0.2, 0.5, 1.3, 3.5][rng.usize(..4)]),
            threads: [1, 1, 3][rng.usize(..3)],
        }
    }

    pub fn options(&self) -> SearchOptions {
        let mut options = SearchOptions::new().k1(self.k1).b(self.b).idf(self.idf);
        options = options.threads(self.threads);
        if self.fades {
            options = options.decay("day", HALF_LIFE).now(Date::from_micros(NOW));
        }
        self.title_weight
            .into_iter()
            .fold(options, |options, weight| options.weight("title", weight))
    }
}
