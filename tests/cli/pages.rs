//! What a search page needs: counts, orders, cursors, boosts and conditions.

use serde_json::json;

use crate::sandbox::Sandbox;

pub fn shop() -> Sandbox {
    let lines = r#"
        {"id":"a","name":"lamp","text":"brass lamp","tag":["home","light"],"price":40,"day":"2026-01-31T23:30:00Z"}
        {"id":"b","name":"lamp oil","text":"oil for a lamp","tag":"home","price":5.5,"day":"2026-01-01"}
        {"id":"c","name":"torch","text":"a lamp to carry","tag":"light::small","day":"2026-02-01"}
        {"id":"d","name":"desk","text":"oak desk","tag":"home","price":300}"#;
    Sandbox::indexed(
        lines,
        "--text name,text --keyword tag,name --number price --date day",
    )
}

#[test]
fn counts_cover_all_matches_and_not_just_the_page() {
    let flags = "-k 1 --total --facet Tag --facet-limit 2 --stats price --histogram day=month";
    let answer = shop().json(&format!("search ix lamp {flags}"));
    assert_eq!(answer["total"], 3);
    let facet = json!([{"value": "home", "count": 2}, {"value": "light", "count": 1}]);
    assert_eq!(answer["facets"], json!({"tag": facet}));
    let stats = json!({"count": 2, "min": 5.5, "max": 40, "sum": 45.5});
    assert_eq!(answer["stats"], json!({"price": stats}));
    let months = json!([
        {"from": "2026-01-01T00:00:00Z", "count": 2},
        {"from": "2026-02-01T00:00:00Z", "count": 1},
    ]);
    assert_eq!(answer["histograms"], json!({"day": months}));
}

#[test]
fn an_unfiltered_facet_ignores_only_the_filters_on_its_own_field() {
    let shop = shop();
    let wanted = json!([{"value": "home", "count": 2}, {"value": "light", "count": 1}]);
    for own in [
        "--filter tag=light",
        "--filter-any tag=light --filter-any tag=x",
        "--filter tag!=home",
    ] {
        let answer = shop.json(&format!(
            "search ix {own} --filter price<100 --facet-unfiltered tag"
        ));
        assert_eq!(answer["facets"]["tag"], wanted, "{own}");
    }
}

#[test]
fn each_condition_and_order_gives_its_documents() {
    let shop = shop();
    for (flags, ids) in [
        ("--filter day<=2026-01-31", "a b"),
        ("--filter day<2026-01-31", "b"),
        ("--filter day=2026-01-31", "a"),
        ("--filter day!=2026-01-31", "b c d"),
        ("--filter day>2026-01-31", "c"),
        ("--filter 'day>=2026-02-01 00:30+01:00'", "a c"),
        ("--filter tag^=light", "a c"),
        ("--filter name>=lamp --filter name<m", "a b"),
        ("--filter id^=c", "c"),
        ("--has day --lacks price", "c"),
        ("--sort price", "b a d c"),
        ("'' --sort day:desc", "c a b d"),
        ("--sort tag --sort price:desc", "d a b c"),
        ("--sort price --group tag", "b c"),
        ("lamp --boost tag^=light::^10 -k 1", "c"),
        ("--boost-by price", "d a b c"),
    ] {
        assert_eq!(shop.ids(flags), ids, "{flags}");
    }
}

#[test]
fn a_cursor_leads_through_every_page_and_the_last_has_none() {
    let shop = shop();
    let first = shop.json("search ix --sort price -k 3");
    let cursor = first["next"].as_str().unwrap();
    let last = shop.json(&format!("search ix --sort price -k 3 --after {cursor}"));
    assert_eq!(last["hits"][0]["id"], "c");
    assert_eq!(last.get("next"), Some(&json!(null)));
    shop.says(
        &format!("search ix --sort day --after {cursor}"),
        1,
        &["cursor"],
    );
}

#[test]
fn fields_are_chosen_without_losing_the_snippet() {
    let hit = &shop().json("search ix brass --fields Price --source")["hits"][0];
    assert_eq!(hit["fields"], json!({"price": 40}));
    assert_eq!(hit["snippet"]["text"], "brass lamp");
    assert_eq!(hit["source"]["id"], "a");
}

#[test]
fn a_misspelt_field_is_an_error_wherever_it_stands() {
    let shop = shop();
    for flag in [
        "facet", "sort", "stats", "group", "has", "lacks", "boost-by", "fields",
    ] {
        shop.says(&format!("search ix lamp --{flag} pirce"), 1, &["pirce"]);
    }
    shop.says("delete ix --lacks pirce", 1, &["pirce"]);
    shop.says("search ix --filter day>31/01/2026", 1, &["2026-01-31"]);
}

#[test]
fn a_person_sees_the_counts_and_the_sorted_values() {
    let text = shop().ok("search ix lamp --total --facet tag --stats price --sort price -k 1");
    for line in [
        "price: 5.5",
        "3 matching documents",
        "2  home",
        "from 5.5 to 40",
        "--after ",
    ] {
        assert!(text.contains(line), "{line} in {text}");
    }
}

#[test]
fn deleting_by_words_needs_them_all_and_a_dry_run_only_counts() {
    let shop = shop();
    assert_eq!(shop.json("delete ix --query lamps --dry-run")["deleted"], 3);
    shop.says("delete ix --query '' --filter tag=home", 1, &["empty"]);
    assert_eq!(shop.json("delete ix --query 'lamp oil'")["deleted"], 1);
    assert_eq!(shop.ids("--total"), "a c d");
}

#[test]
fn suggestions_and_completions_keep_to_the_filters_and_spare_an_unfinished_word() {
    let shop = shop();
    for (flags, key, wanted) in [
        ("'bras lamp' --suggest", "suggestion", json!("brass lamp")),
        ("'brass lamp' --suggest", "suggestion", json!(null)),
        (
            "'brasss' --suggest --filter id=d",
            "suggestion",
            json!(null),
        ),
        (
            "'brasss torc' --suggest --prefix",
            "suggestion",
            json!("brass torc"),
        ),
        ("'oak de' --complete", "completions", json!(["oak desk"])),
        ("de --complete --filter id=a", "completions", json!([])),
    ] {
        assert_eq!(
            shop.json(&format!("search ix {flags}")).get(key),
            Some(&wanted),
            "{flags}"
        );
    }
    assert_eq!(
        [shop.ids("tocrh --suggest"), shop.ids("tocrh --correct")],
        ["", "c"]
    );
}
