use super::super::text::tests::trickled;
use super::*;

/// Each record as `name=value` pairs, or the line and message of the fault.
fn parse_with(table: &str, usual: u8, args: &InputArgs) -> Result<Vec<String>, String> {
    let run = |step| {
        let (mut text, mut records) = (trickled(table.as_bytes(), step), Vec::new());
        let outcome = read(&mut text, usual, args, &mut |record| {
            let pairs =
                Vec::from_iter(record.values().map(|(name, text)| format!("{name}={text}")));
            records.push(pairs.join("|"));
            Ok(())
        });
        outcome.map_err(|fault| format!("{}: {}", text.line(), fault.message()))?;
        Ok(records)
    };
    let whole = run(usize::MAX);
    for step in 1..5 {
        assert_eq!(run(step), whole, "{step} bytes a read");
    }
    whole
}

fn parse(table: &str) -> Result<Vec<String>, String> {
    parse_with(table, b',', &InputArgs::default())
}

#[test]
fn a_table_as_spreadsheets_save_it_gives_the_same_records() {
    for table in [
        "id,text\na,\"x, y\"\nb,z\n",
        "\u{feff}ID,Text\r\na,\"x, y\"\r\nb,z",
        "id;text\na;x, y\nb;z\n",
        "sep=;\nid;text\ra;x, y\rb;z\r",
        "id\ttext\na\tx, y\nb\tz\n",
        "\n,\n id , text ,\n\na , \"x, y\" ,\n,,\nb,z,\n\n\x1a",
        "\"id\",\"text\"\n\"a\",\"x, y\"\n\u{feff}id,text\n\"b\",\"z\"\n",
    ] {
        let expected = ["id=a|text=x, y", "id=b|text=z"];
        assert_eq!(parse(table).unwrap(), expected, "{table:?}");
    }
}

#[test]
fn any_cells_survive_quoting() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let delimiter = random.choice([",", ";", "\t"]).unwrap();
        let (mut table, mut expected) = (format!("a{delimiter}b\n"), Vec::new());
        for _ in 0..30 {
            let mut cell = || {
                let length = random.usize(..5);
                let middle =
                    (0..length).map(|_| random.choice(['"', ',', ';', '\n', ' ', 'é']).unwrap());
                format!("<{}>", middle.collect::<String>())
            };
            let (a, b) = (cell(), cell());
            expected.push(format!("a={a}|b={b}"));
            let [a, b] = [a, b].map(|cell| cell.replace('"', "\"\""));
            table += &format!("\"{a}\"{delimiter}\"{b}\"\r\n");
        }
        assert_eq!(parse(&table).unwrap(), expected);
    }
}

#[test]
fn stray_quotes_swallow_no_rows() {
    let records = parse("id\ttext\na\t\"open\nb\t5 ft 3\"\nc\t\"Stop\" she said\nd\t\"last\n");
    let expected = [
        "id=a|text=\"open",
        "id=b|text=5 ft 3\"",
        "id=c|text=\"Stop\" she said",
        "id=d|text=\"last",
    ];
    assert_eq!(records.unwrap(), expected);
    for table in ["id,text\na,\"open\nb,x\n", "id,text\na,\"open\nb,\"x\"\n"] {
        assert!(parse(table).unwrap_err().starts_with("2: a quote"));
    }
}

#[test]
fn a_row_that_does_not_fit_the_header_is_refused() {
    for (table, start) in [
        ("Sales\nid,text\na,b\n", "2: column 2 holds \"text\""),
        ("Sales,,\n\nid,text,x\na,b,c\n", "3: column 2 holds"),
        ("Sales\nid;text\na;b\n", "2: column 2 holds \"text\""),
        ("id,text\na,b\nc,d,e\n", "3: column 3 holds \"e\""),
        ("id,text\na,b\nTotal\n", "3: the row has only 1 cell"),
        ("1,first\n2,second\n", "1: the first row must name"),
    ] {
        let fault = parse(table).unwrap_err();
        assert!(fault.starts_with(start), "{table:?}: {fault}");
    }
}

#[test]
fn a_row_past_the_limit_on_cells_is_refused() {
    let refused = |commas| matches!(cut(&",".repeat(commas), b',', true), Cut::TooWide);
    assert_eq!([refused(CELLS - 1), refused(CELLS)], [false, true]);
}

#[test]
fn flags_pass_a_title_and_supply_a_header() {
    let args = InputArgs {
        skip_lines: 1,
        columns: vec!["id".into(), "text".into()],
        ..InputArgs::default()
    };
    let records = parse_with("Sales\n1\ta, b, c\n", b'\t', &args);
    assert_eq!(records.unwrap(), ["id=1|text=a, b, c"]);
}

#[test]
fn punctuation_in_a_header_is_not_its_delimiter() {
    for (table, wanted) in [
        ("id,size (S|M|L)\n1,S|M|L\n", "id=1|size (s|m|l)=S|M|L"),
        ("id,a;b;c\n1,x\n", "id=1|a;b;c=x"),
        ("id;price, EUR\n1;2,5\n", "id=1|price, eur=2,5"),
        ("id|name\n1|a, b\n", "id=1|name=a, b"),
    ] {
        assert_eq!(parse(table).unwrap(), [wanted]);
    }
    let fault = parse("id,S|M|L\n1,a|b|c\n").unwrap_err();
    assert!(fault.contains("at ',' or at '|'"), "{fault}");
}

#[test]
fn line_ends_inside_a_quoted_cell_are_kept() {
    let records = parse("id,text\r\na,\"Once\r\nupon\na\rtime\"\r\n");
    assert_eq!(records.unwrap(), ["id=a|text=Once\r\nupon\na\rtime"]);
}
