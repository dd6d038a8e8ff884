//! A stream of bytes as a window of decoded text that knows its line.
//!
//! `encoding_rs` does all the decoding, byte-order marks included. Its `Read` adapter,
//! `encoding_rs_io`, would put U+FFFD for bad bytes without saying so.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding};

use crate::failure::Failure;

/// Bytes of one record or text file: the library's limit on a document.
pub const MAX_RECORD_BYTES: usize = 256 << 20;
const CHUNK: usize = 64 << 10;

/// Why there is no more text.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error(
        "it has NUL bytes, so it is binary or compressed, or else UTF-16 that needs --encoding utf-16le"
    )]
    Binary,
    #[error(
        "it is not valid {0}; name its encoding with --encoding, such as windows-1252, \
         windows-1251 or gbk"
    )]
    Encoding(&'static str),
    #[error("it is over the limit of {} MB for one record", MAX_RECORD_BYTES >> 20)]
    TooLarge,
    #[error("it cannot be read: {0}")]
    Io(#[from] io::Error),
}

impl From<Unreadable> for Failure {
    fn from(reason: Unreadable) -> Self {
        Self::input(reason)
    }
}

/// Readers look at [`Text::window`], [`Text::consume`] whole records, and ask for [`Text::more`]
/// when the window ends inside one. Memory therefore follows the largest record.
pub struct Text<'a> {
    bytes: BufReader<Box<dyn Read + 'a>>,
    decoder: Decoder,
    decoded: String,
    buffer: String,
    start: usize,
    line: u64,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Fresh,
    Reading,
    /// The bytes after the window are malformed.
    Malformed,
    Ended,
}

impl<'a> Text<'a> {
    /// A byte-order mark overrides `encoding`.
    pub fn new(bytes: Box<dyn Read + 'a>, encoding: &'static Encoding) -> Self {
        Self {
            bytes: BufReader::with_capacity(CHUNK, bytes),
            decoder: encoding.new_decoder(),
            decoded: String::with_capacity(CHUNK),
            buffer: String::new(),
            start: 0,
            line: 1,
            state: State::Fresh,
        }
    }

    pub fn window(&self) -> &str {
        &self.buffer[self.start..]
    }

    /// The line on which the window starts.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Whether the window reaches the end of the input.
    pub fn ended(&self) -> bool {
        self.state == State::Ended
    }

    pub fn consume(&mut self, bytes: usize) {
        self.line += self.window()[..bytes].matches('\n').count() as u64;
        self.start += bytes;
    }

    /// Lengthens the window, unless the input has ended.
    ///
    /// A long window doubles, so that parsing it again each time stays linear. It stops short
    /// where a record seems to end, as a program that feeds a pipe may be waiting for an answer.
    pub fn more(&mut self) -> Result<(), Unreadable> {
        self.buffer.drain(..self.start);
        self.start = 0;
        let before = self.buffer.len();
        if before > MAX_RECORD_BYTES {
            return Err(Unreadable::TooLarge);
        }
        let wanted = match before {
            0..CHUNK => before + 1,
            _ => (2 * before).min(MAX_RECORD_BYTES + 1),
        };
        while self.buffer.len() < wanted && !self.ended() {
            let grown = self.buffer.len() > before;
            if grown && (self.state == State::Malformed || self.buffer.ends_with("}\n")) {
                break;
            }
            self.decode()?;
        }
        Ok(())
    }

    /// All the text, with plain line ends. Nothing else says that this file is text, so a NUL
    /// anywhere near its start makes it binary.
    pub fn rest(mut self) -> Result<String, Unreadable> {
        self.more()?;
        if self.window().contains('\0') {
            return Err(Unreadable::Binary);
        }
        while !self.ended() {
            self.more()?;
        }
        self.buffer.drain(..self.start);
        if self.buffer.contains('\r') {
            return Ok(self.buffer.replace("\r\n", "\n").replace('\r', "\n"));
        }
        Ok(self.buffer)
    }

    fn decode(&mut self) -> Result<(), Unreadable> {
        if self.state == State::Malformed {
            return Err(Unreadable::Encoding(self.decoder.encoding().name()));
        }
        crate::interrupt::check()?;
        let bytes = self.bytes.fill_buf()?;
        let last = bytes.is_empty();
        self.decoded.clear();
        let (result, read) =
            (self.decoder).decode_to_string_without_replacement(bytes, &mut self.decoded, last);
        let malformed = matches!(result, DecoderResult::Malformed(..));
        let first_line = || self.decoded.lines().next().unwrap_or_default();
        if self.state == State::Fresh
            && (first_line().contains('\0') || malformed && bytes.contains(&0))
        {
            return Err(Unreadable::Binary);
        }
        self.bytes.consume(read);
        self.buffer += &self.decoded;
        self.state = match (malformed, last) {
            (true, _) => State::Malformed,
            (false, true) => State::Ended,
            (false, false) => State::Reading,
        };
        Ok(())
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// Gives at most `step` bytes a read, so that windows end at every possible place.
    struct Trickle<'a> {
        bytes: &'a [u8],
        step: usize,
    }

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let length = buffer.len().min(self.step);
            self.bytes.read(&mut buffer[..length])
        }
    }

    pub fn trickled(bytes: &[u8], step: usize) -> Text<'_> {
        Text::new(Box::new(Trickle { bytes, step }), encoding_rs::UTF_8)
    }

    #[test]
    fn a_byte_order_mark_chooses_the_encoding() {
        let text = "\u{feff}чай 😀\r\nend";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for step in [1, 3, 100] {
            for bytes in [text.as_bytes(), &utf16] {
                assert_eq!(trickled(bytes, step).rest().unwrap(), "чай 😀\nend");
            }
        }
    }

    #[test]
    fn bad_bytes_are_refused_wherever_they_are() {
        for bytes in [&b"\xe9t\xe9"[..], b"caf\xc3", b"\xef\xbb\xbfa\xffb"] {
            let result = trickled(bytes, 100).rest();
            assert!(matches!(result, Err(Unreadable::Encoding("UTF-8"))));
        }
        let result = trickled(b"\x89PNG\r\n\0", 100).rest();
        assert!(matches!(result, Err(Unreadable::Binary)));
    }
}
