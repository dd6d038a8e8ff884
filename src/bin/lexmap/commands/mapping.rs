//! The flags that give fields their roles.

use lexmap::{Mapping, TimeZone};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Fields")]
pub struct FieldArgs {
    /// The id's field; a number is read as its text [default: id, then _id, else PATH:ROW]
    #[arg(long, value_name = "FIELD", value_parser = name)]
    pub id: Option<String>,
    /// The searchable fields; others are only stored [default: every other string field]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = name)]
    text: Vec<String>,
    /// Exact-match fields for filters, facets and labels; one that --text names too is both
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = name)]
    keyword: Vec<String>,
    /// Numeric fields for range filters and sorting
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = name)]
    number: Vec<String>,
    /// Fields of ISO 8601 days or times, which are in --time-zone unless they have an offset
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = name)]
    date: Vec<String>,
    /// Fields that are searched but not stored
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = name)]
    unstored: Vec<String>,
    /// Fields that each hold a list of numbers to search by; the metric is cosine, dot or l2
    /// [default: cosine]
    #[arg(long, value_name = "FIELD[:METRIC]", value_delimiter = ',', value_parser = name)]
    vector: Vec<String>,
    /// Text or keyword fields that get an index for contains, regex and grep, which work without one, slowly
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = name)]
    substring: Vec<String>,
    /// The decimal mark of numbers in tables and strings, which may then group their thousands
    /// [default: plain numbers, as 1234.5]
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// Another spelling of dates, as strptime writes it, such as '%d.%m.%Y %H:%M'
    #[arg(long, value_name = "FORMAT")]
    date_format: Option<String>,
    /// A field whose cells hold several values, with this character between them; repeatable
    #[arg(long, value_name = "FIELD=CHAR", value_parser = split)]
    split: Vec<(String, char)>,
    /// The zone of days and times that have no offset, such as Asia/Tokyo [default: UTC]
    #[arg(long, value_name = "NAME")]
    pub time_zone: Option<TimeZone>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Decimal {
    /// 1,234.5 or 1 234.5
    Point,
    /// 1.234,5 or 1 234,5
    Comma,
}

pub fn name(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("a field's name cannot be empty"),
        name => Ok(name.to_owned()),
    }
}

fn split(text: &str) -> Result<(String, char), &'static str> {
    let mut chars = text.chars();
    let parts = chars.next_back().zip(chars.as_str().strip_suffix('='));
    let (separator, field) = parts.ok_or("give a field and one character, as in tags=,")?;
    Ok((name(field)?, separator))
}

impl FieldArgs {
    pub fn mapping(&self) -> Mapping {
        let mut mapping = Mapping::new()
            .named_as_flags()
            .text(&self.text)
            .keyword(&self.keyword)
            .number(&self.number)
            .date(&self.date)
            .unstored(&self.unstored)
            .vector(&self.vector)
            .substring(&self.substring);
        if let Some(field) = &self.id {
            mapping = mapping.id(field);
        }
        mapping = self
            .time_zone
            .clone()
            .into_iter()
            .fold(mapping, Mapping::time_zone);
        if let Some(format) = &self.date_format {
            mapping = mapping.date_format(format);
        }
        for (field, separator) in &self.split {
            mapping = mapping.split(field, *separator);
        }
        match self.decimal {
            Some(Decimal::Point) => mapping.decimal(lexmap::Decimal::Point),
            Some(Decimal::Comma) => mapping.decimal(lexmap::Decimal::Comma),
            None => mapping,
        }
    }

    /// Every field that a flag names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let lists = [
            &self.text,
            &self.keyword,
            &self.number,
            &self.date,
            &self.unstored,
            &self.vector,
            &self.substring,
        ];
        lists
            .into_iter()
            .flatten()
            .chain(&self.id)
            .map(String::as_str)
    }
}
