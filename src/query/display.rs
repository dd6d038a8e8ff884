//! Writes a query for a person to read.

use std::fmt::{self, Display, Formatter};
use std::ops::Bound;

use super::Query;
use super::interval::Interval;
use super::tree::{Condition, Form, Join, Kind, Role};
use crate::document::{Date, FieldKind, Number};

/// For logs and messages. It is close to the query syntax, with `#` before a filter, but it is not
/// promised to parse or to stay the same. Every text is quoted and escaped.
impl Display for Query {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let modifiers = &self.0.modifiers;
        if let Some(field) = &modifiers.field {
            write!(f, "{}:", field.name.escape_debug())?;
        }
        self.0.kind.fmt(f)?;
        let flags = [
            (modifiers.all_words, "all_words"),
            (modifiers.every_word, "every_word"),
            (modifiers.as_you_type, "as_you_type"),
            (modifiers.typos, "with_typos"),
            (modifiers.synonyms.is_some(), "synonyms"),
        ];
        for (_, name) in flags.iter().filter(|(is_set, _)| *is_set) {
            write!(f, ".{name}")?;
        }
        if let Some(least) = modifiers.least {
            write!(f, ".min_match({least})")?;
        }
        if let Some(zone) = &modifiers.time_zone {
            write!(f, ".time_zone({zone})")?;
        }
        modifiers
            .boost
            .map_or(Ok(()), |boost| write!(f, "^{boost}"))
    }
}

impl Display for Kind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text { text, form, .. } => match form {
                Form::Plain | Form::Bare | Form::Operand => write!(f, "text({text:?})"),
                Form::Phrase { slop: 0 } => write!(f, "{text:?}"),
                Form::Phrase { slop } => write!(f, "{text:?}~{slop}"),
                Form::Prefix => write!(f, "prefix({text:?})"),
                Form::Wildcard => write!(f, "wildcard({text:?})"),
                Form::WildPhrase { slop } => write!(f, "wildcard({text:?})~{slop}"),
                Form::Fuzzy { edits: None } => write!(f, "fuzzy({text:?})"),
                Form::Fuzzy { edits: Some(edits) } => write!(f, "fuzzy({text:?}, {edits})"),
            },
            Self::Terms(terms) => write!(f, "terms({terms:?})"),
            Self::Condition(condition) => condition.fmt(f),
            Self::Constant(query, score) => write!(f, "{query}^={score}"),
            Self::ValueScore { field, weight } => write!(f, "boost_by({field:?}, {weight})"),
            Self::Group(join, clauses) => {
                let between = match join {
                    Join::And => " AND ",
                    Join::Or => " OR ",
                    Join::Built | Join::List => " ",
                };
                f.write_str("(")?;
                for (index, (role, query)) in clauses.iter().enumerate() {
                    let sign = match role {
                        Role::Should => "",
                        Role::Must => "+",
                        Role::MustNot => "-",
                        Role::Filter => "#",
                    };
                    write!(f, "{}{sign}{query}", if index > 0 { between } else { "" })?;
                }
                f.write_str(")")
            }
            Self::TooDeep => f.write_str("…"),
        }
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everything | Self::AllOfNone => f.write_str("*"),
            Self::Keyword { field, value } => write!(f, "{}:{value:?}", field.escape_debug()),
            Self::Within {
                field,
                kind,
                interval,
            } => {
                write!(f, "{}:", field.escape_debug())?;
                let shown = |number: Number| match (kind, number.as_i64()) {
                    (FieldKind::Date, Some(micros)) => Date::from_micros(micros).to_string(),
                    _ => number.to_string(),
                };
                match interval {
                    Interval::Numbers(low, high) => {
                        write_bounds(f, low.map(shown), high.map(shown))
                    }
                    Interval::KeywordSet(set) => write!(f, "{set:?}"),
                    Interval::NumberSet(set) => set.iter().try_for_each(|ends| {
                        let [first, last] = ends.map(|end| Bound::Included(shown(end)));
                        write_bounds(f, first, last)
                    }),
                    Interval::Keywords(low, high) => {
                        let shown = |keyword| format!("{keyword:?}");
                        write_bounds(f, low.as_ref().map(shown), high.as_ref().map(shown))
                    }
                    Interval::Prefix(prefix) => write!(f, "{prefix:?}*"),
                    Interval::Any => f.write_str("*"),
                }
            }
            Self::Similar(field, _, least) => write!(f, "similar({field:?}, {least})"),
            Self::Pattern(field, source) => {
                let name = if source.is_regex { "regex" } else { "contains" };
                let case = if source.ignores_case {
                    "_ignoring_case"
                } else {
                    ""
                };
                write!(f, "{name}{case}({field:?}, {:?})", source.text)
            }
            Self::Has(field) => write!(f, "has({field:?})"),
            Self::Ids(ids) => write!(f, "ids({ids:?})"),
            Self::IdPrefix(prefix) => write!(f, "id_prefix({prefix:?})"),
        }
    }
}

fn write_bounds(f: &mut Formatter<'_>, low: Bound<String>, high: Bound<String>) -> fmt::Result {
    match low {
        Bound::Included(low) => write!(f, "[{low}, "),
        Bound::Excluded(low) => write!(f, "({low}, "),
        Bound::Unbounded => f.write_str("(*, "),
    }?;
    match high {
        Bound::Included(high) => write!(f, "{high}]"),
        Bound::Excluded(high) => write!(f, "{high})"),
        Bound::Unbounded => f.write_str("*)"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_shows_its_roles_and_escapes_its_text() {
        let query = Query::text("lamp\n")
            .with_typos()
            .should(Query::phrase("a b").field("title").boost(2.0));
        let query = query
            .filter(Query::range("year", 1900..1950))
            .must_not(Query::keyword("tag", "x"));
        let wanted = r#"(+text("lamp\n").with_typos title:"a b"^2 #year:[1900, 1950) -tag:"x")"#;
        assert_eq!(query.to_string(), wanted);
    }

    #[test]
    fn queries_are_equal_if_they_were_built_alike() {
        let parse = |text| Query::parse(text).unwrap();
        assert_eq!(parse("title:a +b"), parse("  title:a +b"));
        assert_ne!(parse("title:a +b"), parse("title:a -b"));
        assert_ne!(Query::text("a"), Query::text("a").all_words());
    }
}
