//! A message's subject, its people, its text, and the names and text of its attachments.

use std::collections::HashSet;

use mail_parser::{Message, MessageParser, MimeHeaders, PartType};

use super::content::{Content, plain};
use super::html;

pub fn content(bytes: &[u8]) -> Content {
    // In an application's debug build the parser panics at some malformed messages.
    let parse = || MessageParser::new().parse(bytes.trim_ascii_start());
    let parsed = std::panic::catch_unwind(parse).unwrap_or_default();
    let is_mail = |message: &Message| {
        message
            .headers()
            .iter()
            .any(|header| !header.name.is_other())
    };
    let Some(message) = parsed.filter(is_mail) else {
        let text = plain(String::from_utf8_lossy(bytes));
        let text = Some(text.into_owned()).filter(|text| !text.contains('\0'));
        return Content {
            text,
            ..Content::default()
        }
        .flawed("it is not laid out as a message");
    };
    let subject = message.subject().unwrap_or_default().to_owned();
    let mut parts = Vec::new();
    let mut is_damaged = false;
    // Forwarded messages nest to any depth, so each is taken apart in turn.
    let mut messages = vec![(message, false)];
    while let Some((message, is_forwarded)) = messages.pop() {
        parts.extend(
            message
                .subject()
                .filter(|_| is_forwarded)
                .map(str::to_owned),
        );
        for people in [message.from(), message.to(), message.cc(), message.bcc()]
            .into_iter()
            .flatten()
        {
            let names = people
                .iter()
                .flat_map(|person| [person.name(), person.address()]);
            parts.push(Vec::from_iter(names.flatten()).join(" "));
        }
        let mut wanted = [&message.text_body[..], &message.attachments].concat();
        wanted.sort_unstable();
        let (first_part, mut twins) = (parts.len(), Vec::new());
        for (number, part) in (0..).zip(message.parts) {
            let name = part.attachment_name().map(str::to_owned);
            let is_wanted = wanted.binary_search(&number).is_ok();
            parts.extend(name.filter(|_| is_wanted));
            is_damaged |= part.is_encoding_problem;
            match part.body {
                PartType::Message(inner) => messages.push((inner, true)),
                PartType::Text(text) if is_wanted => parts.push(plain(text).trim().to_owned()),
                PartType::Html(page) if is_wanted => parts.extend(html::content(&page, false).text),
                PartType::Html(page) => twins.extend(html::content(&page, false).text),
                PartType::Binary(bytes) | PartType::InlineBinary(bytes) => {
                    // PDF and PostScript start with `%`, and may be ASCII throughout.
                    let is_text = |text: &&str| !text.contains('\0') && !text.starts_with('%');
                    let text = str::from_utf8(&bytes).ok().filter(is_text);
                    parts.extend(text.map(|text| plain(text.into()).trim().to_owned()));
                }
                _ => {}
            }
        }
        parts.extend(new_lines(&twins, &parts[first_part..]));
    }
    let text = parts.join("\n");
    is_damaged |= [&text, &subject]
        .iter()
        .any(|text| text.contains(char::REPLACEMENT_CHARACTER));
    let content = Content::of_text(text).titled(&subject);
    if is_damaged {
        return content
            .flawed("a part of it is cut short, or is not in the encoding that it names");
    }
    content
}

/// The lines of a text's HTML twin that have a word which the text lacks. That may be all of them, since
/// many a text only says to view the message in a browser.
fn new_lines(twins: &[String], texts: &[String]) -> Vec<String> {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        (text.split(|c: char| !c.is_alphanumeric())).filter(|word| !word.is_empty())
    }
    if twins.is_empty() {
        return Vec::new();
    }
    let known = HashSet::<&str>::from_iter(texts.iter().flat_map(|text| words(text)));
    let lines = twins.iter().flat_map(|twin| twin.lines());
    let new = lines.filter(|line| words(line).any(|word| !known.contains(word)));
    new.map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_gives_its_decoded_parts_once_and_no_other_headers() {
        let message = content(
            b"Received: by relay\r\nFrom: =?utf-8?q?Ren=C3=A9?= <r@example.org>\r\n\
              Subject: =?windows-1251?b?9+Dp?=\r\nContent-Type: multipart/mixed; boundary=m\r\n\r\n\
              --m\r\nContent-Type: multipart/alternative; boundary=a\r\n\r\n\
              --a\r\nContent-Type: text/plain; charset=latin1\r\n\
              Content-Transfer-Encoding: quoted-printable\r\n\r\nA caf=E9 plum=\r\nber\r\n\
              --a\r\nContent-Type: text/html\r\n\r\n<p>A <b>plumber</b><p>Bill 47\r\n--a--\r\n\
              --m\r\nContent-Type: application/json; name=a.json\r\n\r\n[true]\r\n\
              --m\r\nContent-Type: application/pdf; name=bill.pdf\r\n\
              Content-Transfer-Encoding: base64\r\n\r\nJVBERi0=\r\n\
              --m\r\nContent-Type: message/rfc822\r\n\r\nSubject: Earlier\r\n\
              Content-Type: text/html; charset=gbk\r\n\r\n<style>p{}</style>\xcc\xec\xc6\xf8\r\n--m--\r\n",
        );
        let text =
            "René r@example.org\nA café plumber\na.json\n[true]\nbill.pdf\nBill 47\nEarlier\n天气";
        assert_eq!(message, Content::of_text(text).titled("чай"));
    }

    #[test]
    fn forwarding_may_go_to_any_depth() {
        let message = "Content-Type: message/rfc822\n\n".repeat(30_000) + "Subject: x\n\nplum";
        assert!(content(message.as_bytes()).text.unwrap().ends_with("plum"));
    }

    #[test]
    fn a_malformed_message_gives_some_text() {
        let nested = "Content-Type:message/rfc822\n\n";
        let message = format!("Content-Type:multipart;boundary=b\n\n--b{nested}5\n{nested}\n--b--");
        assert!(content(message.as_bytes()).text.is_some());
    }

    #[test]
    fn what_is_no_message_is_read_as_text() {
        let note = content(b"Note: buy plums\n\nand pears");
        assert_eq!((note.text.unwrap().len(), note.flaws.len()), (26, 1));
    }
}
