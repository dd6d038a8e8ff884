//! The flags that say how to read files.

use encoding_rs::Encoding;

use super::Format;

/// How to read input files.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reading files")]
pub struct InputArgs {
    /// The format of every file [default: by extension]
    #[arg(long)]
    pub format: Option<Format>,
    /// The encoding of files with no byte-order mark, such as windows-1251 or gbk [default: UTF-8]
    #[arg(long, value_name = "LABEL", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
    /// What separates a table's cells: one character, or "tab" [default: what the header uses]
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    pub delimiter: Option<u8>,
    /// Lines to pass over at the top of each table, such as a title
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub skip_lines: u64,
    /// The names of the columns of a table that has no header
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub columns: Vec<String>,
}

/// Parses `--encoding`.
pub fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("try a label such as utf-16le, windows-1252, windows-1251, gbk or shift_jis")
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" | b"\t" => Ok(b'\t'),
        &[byte] if !b"\" \r\n".contains(&byte) => Ok(byte),
        _ => Err("give one ASCII character other than a quote or a space, or \"tab\""),
    }
}
