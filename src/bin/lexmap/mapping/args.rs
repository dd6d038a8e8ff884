//! The flags that give fields their roles.

use lexmap::FieldKind;

use super::number::Decimal;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Fields")]
pub struct FieldArgs {
    /// The id's field; a number is read as its text [default: id, then _id, else PATH:ROW]
    #[arg(long, value_name = "FIELD", value_parser = name)]
    pub id: Option<String>,
    /// The searchable fields; others are only stored [default: every other string field]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = name)]
    pub text: Vec<String>,
    /// Exact-match fields for filters and labels, each one value or a list
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = name)]
    pub keyword: Vec<String>,
    /// Numeric fields for range filters
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = name)]
    pub number: Vec<String>,
    /// The decimal mark of numbers in tables and strings, which may then group their thousands
    /// [default: plain numbers, as 1234.5]
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<Decimal>,
}

fn name(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("a field's name cannot be empty"),
        name => Ok(name.to_owned()),
    }
}

impl FieldArgs {
    /// Each field that a flag names, with its kind. A kind prints as its flag's name.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, FieldKind)> {
        let lists = [
            (&self.text, FieldKind::Text),
            (&self.keyword, FieldKind::Keyword),
            (&self.number, FieldKind::Number),
        ];
        (lists.into_iter()).flat_map(|(names, kind)| names.iter().map(move |name| (&**name, kind)))
    }
}
