//! The shapes of plans, which decide the engine's path. `tests/queries.rs` checks what they match.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::plan::{Plan, Vocabulary};
use super::{Query, Synonyms, plan};
use crate::analysis::Analyzer;
use crate::cancel::{Cancellation, counted};
use crate::document::FieldKind;
use crate::error::{ErrorKind, Result};
use crate::segment::sections::words::Entry;

#[derive(Default)]
struct Terms {
    df: BTreeMap<String, u64>,
    words: BTreeSet<String>,
    cancellation: Cancellation,
    calls: Cell<usize>,
}

impl Terms {
    fn of(text: &str) -> Self {
        let mut terms = Self::default();
        for token in Analyzer::standard().tokens(text) {
            *terms.df.entry(token.term().to_owned()).or_default() += 1;
            terms.words.insert(text[token.range()].to_owned());
        }
        terms
    }

    /// The plan, written much as the syntax would have it. `#` is a filter, `|` joins the members
    /// of a tier, and `>` comes before a later tier.
    fn show(&self, query: &Query) -> String {
        show(&plan(query, &Analyzer::standard(), self).unwrap())
    }
}

impl Vocabulary for Terms {
    fn field_names(&self) -> Vec<String> {
        vec!["tag".into()]
    }

    fn field_kind(&self, field: &str) -> Option<FieldKind> {
        self.calls.update(|calls| calls + 1);
        match field {
            "tag" => Some(FieldKind::Keyword),
            _ => Some(FieldKind::Text),
        }
    }

    fn stores_documents(&self) -> bool {
        true
    }

    fn has_keyword(&self, _: &str, _: &str) -> Result<bool> {
        Ok(false)
    }

    fn live_df(&self, term: &str) -> Result<u64> {
        self.calls.update(|calls| calls + 1);
        Ok(self.df.get(term).copied().unwrap_or(0))
    }

    fn matching<A: fst::Automaton>(
        &self,
        of: &A,
        visit: &mut super::plan::TermVisitor,
    ) -> Result<()> {
        self.calls.update(|calls| calls + 1);
        for (term, &df) in &self.df {
            if accepts(of, term) {
                visit(term, df);
            }
        }
        Ok(())
    }

    fn words<A: fst::Automaton>(
        &self,
        of: &A,
        visit: &mut dyn FnMut(Entry) -> Result<()>,
    ) -> Result<()> {
        self.calls.update(|calls| calls + 1);
        let mut accepted = self.words.iter().filter(|word| accepts(of, word));
        accepted.try_for_each(|key| visit(Entry { key, listings: &[] }))
    }

    fn is_live(&self, _: Entry, _: &str) -> Result<bool> {
        Ok(true)
    }

    fn cancellation(&self) -> &Cancellation {
        &self.cancellation
    }
}

fn accepts(automaton: &impl fst::Automaton, key: &str) -> bool {
    let state = (key.bytes()).fold(automaton.start(), |state, byte| {
        automaton.accept(&state, byte)
    });
    automaton.is_match(&state)
}

fn show(plan: &Plan) -> String {
    match plan {
        Plan::Everything => "*".to_owned(),
        Plan::Keyword { field, value } => format!("{field}={value}"),
        Plan::Words(words) => {
            let tiers = words.tiers.iter().map(|tier| {
                let members = tier.iter().map(|phrase| {
                    let terms: Vec<_> = phrase.terms.iter().map(|(_, term)| &**term).collect();
                    terms.join("_")
                });
                members.collect::<Vec<_>>().join("|")
            });
            tiers.collect::<Vec<_>>().join(">")
        }
        Plan::Boolean(of) => {
            let lists = [&of.must, &of.should, &of.filter, &of.must_not];
            let signed = ["+", "", "#", "-"].into_iter().zip(lists);
            let clauses = signed
                .flat_map(|(sign, list)| list.iter().map(move |p| sign.to_owned() + &show(p)));
            format!("({})", clauses.collect::<Vec<_>>().join(" "))
        }
        other => format!("{other:?}"),
    }
}

#[test]
fn common_queries_are_flat_and_ask_the_index_nothing() {
    let terms = Terms::default();
    for (text, wanted) in [
        ("cat", "cat"),
        ("+cat", "cat"),
        ("((cat))", "cat"),
        ("a b c a", "(a b c a)"),
        ("+a +b", "(+a +b)"),
        ("+a b -c", "(+a b -c)"),
        ("a b -c", "(a b -c)"),
        ("a OR (b OR c) d", "(a b c d)"),
        ("a AND (b AND NOT c)", "(+a +b -c)"),
        ("a -(b c)", "(a -b -c)"),
        ("-a", "(#* -a)"),
        ("+\"a b\" c", "(+a_b c)"),
        ("+a +!!! ()", "a"),
    ] {
        assert_eq!(terms.show(&Query::parse(text).unwrap()), wanted, "{text}");
    }
    assert_eq!(terms.show(&"the cats and dogs".into()), "(cat dog)");
    assert_eq!(terms.show(&Query::text("a b").all_words()), "b");
    let built = Query::text("b c").must_not("e").must_not("f");
    assert_eq!(terms.show(&built), "(b c -e -f)");
    assert_eq!(terms.calls.get(), 0);
}

#[test]
fn filters_sit_beside_the_words() {
    let terms = Terms::default();
    let red = Query::keyword("tag", "red");
    for (query, wanted) in [
        (Query::everything().filter(&red), "tag=red"),
        (Query::text("b c").filter(&red), "(+(b c) #tag=red)"),
        (
            Query::text("b c").all_words().must(&red),
            "(+b +c #tag=red)",
        ),
        (Query::parse("b tag:red").unwrap(), "(+b #tag=red)"),
        (Query::everything().filter("b"), "(#b)"),
    ] {
        assert_eq!(terms.show(&query), wanted);
    }
}

#[test]
fn chinese_phrases_use_pairs_and_lone_characters() {
    let show = |query| Terms::default().show(&query);
    assert_eq!(show(Query::phrase("图书馆，猫 cat")), "图书_书馆_猫_cat");
    assert_eq!(show(Query::text("北京")), "(北 京 北京)");
}

#[test]
fn expansions_are_ordered_by_distance_then_df_then_bytes() {
    let terms = Terms::of("lamp lamb lamb lump limp lamplight lampoon lampoon limb zebra");
    assert_eq!(terms.show(&Query::prefix("lamp")), "lamp>lampoon|lamplight");
    assert_eq!(terms.show(&Query::fuzzy("lamp", 0)), "lamp");
    let wanted = "lamp>lamb|limp|lump>limb";
    assert_eq!(terms.show(&Query::fuzzy("lamp", 2)), wanted);
    assert_eq!(terms.show(&Query::fuzzy("zerba", 1)), "zebra");
    assert_eq!(terms.show(&Query::prefix("q")), "q");
}

#[test]
fn a_capped_expansion_keeps_the_terms_in_most_documents() {
    let mut terms = Terms::default();
    (terms.df).extend((1..=3000).map(|n| (format!("x{n}"), n)));
    terms.words.extend(terms.df.keys().cloned());
    let best = |count| {
        let terms: Vec<_> = (1..=3000)
            .rev()
            .take(count)
            .map(|n| format!("x{n}"))
            .collect();
        terms.join("|")
    };
    assert_eq!(terms.show(&Query::prefix("x")), best(1000));
    assert_eq!(terms.show(&Query::text("x").as_you_type()), best(100));
    let corrected = terms.show(&Query::fuzzy("x2999", 2));
    assert!(corrected.starts_with("x2999>x2998|x2997|"), "{corrected}");
    assert_eq!(corrected.split(['|', '>']).count(), 1 + 50);
}

#[test]
fn the_longest_synonym_becomes_one_term() {
    let synonyms = Synonyms::parse("new york, nyc\nnew, fresh\n电脑，计算机");
    let show = |text| Terms::default().show(&Query::text(text).synonyms(&synonyms));
    assert_eq!(show("New York news"), "(new_york|nyc news)");
    assert_eq!(show("new cars"), "(fresh|new car)");
    assert_eq!(show("旧电脑"), "(旧 电脑|计算_算机)");
    assert_eq!(show("电，脑"), "(电 脑)");
}

#[test]
fn planning_a_long_text_stops_when_it_is_cancelled() {
    let mut terms = Terms::default();
    let synonyms = (0..2000).fold(Synonyms::new(), |all, n| {
        all.group(["x".into(), format!("y{n}")])
    });
    for query in [
        Query::text("the ".repeat(20_000) + "end"),
        Query::text("北京".repeat(10_000)).all_words(),
        Query::text("z").synonyms(&synonyms),
    ] {
        terms.cancellation.flag = Some(Arc::default());
        let (planned, checks) = counted::run(100, || plan(&query, &Analyzer::standard(), &terms));
        assert_eq!(
            (planned.unwrap_err().kind(), checks),
            (ErrorKind::Cancelled, 100)
        );
    }
}
