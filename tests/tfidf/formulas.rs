//! Each formula on a corpus small enough for paper, and the exports of that corpus.

use std::f64::consts::LN_2;

use lexmap::{
    Analyzer, Document, ErrorKind, IdfForm, Norm, Query, SearchOptions, Subject, TfForm, Vector,
    Weighting,
};

use crate::fixture::{Scratch, fails, near};

/// N = 4. The df of all is 4, of oak 2, and of the rest 1.
fn trees() -> Scratch {
    Scratch::of(
        Analyzer::simple(),
        &["oak oak oak elm all", "oak ash all", "fir all all", "all"],
    )
}

fn bare() -> Weighting {
    Weighting::new().idf(IdfForm::None).norm(Norm::None)
}

fn vector(scratch: &Scratch, weighting: Weighting, id: &str) -> Vector {
    scratch
        .reader()
        .tfidf(weighting)
        .unwrap()
        .vector(Subject::Id(id))
        .unwrap()
}

#[test]
fn each_form_of_tf_has_its_value() {
    let trees = trees();
    for (form, oak, elm) in [
        (TfForm::Raw, 3.0, 1.0),
        (TfForm::Relative, 0.6, 0.2),
        (TfForm::Boolean, 1.0, 1.0),
        (TfForm::Log, 1.386_294_4, LN_2),
        (TfForm::Sublinear, 2.098_612_3, 1.0),
        (TfForm::Max, 1.0, 0.333_333_3),
    ] {
        let vector = vector(&trees, bare().tf(form), "a");
        near(vector.weight("oak"), oak);
        near(vector.weight("elm"), elm);
    }
}

#[test]
fn each_form_of_idf_has_its_value_even_at_zero_or_below() {
    let trees = trees();
    for (form, wanted) in [
        // ln(5/5) + 1, ln(5/2) + 1, ln(5/3) + 1
        (IdfForm::Smooth, [1.0, 1.916_290_7, 1.510_825_6]),
        (IdfForm::Plain, [0.0, 1.386_294_4, LN_2]),
        // ln(4/5), ln(4/2), ln(4/3)
        (IdfForm::Shifted, [-0.223_143_6, LN_2, 0.287_682_1]),
        // ln(0.5/4.5), ln(3.5/1.5), ln(2.5/2.5)
        (IdfForm::Robertson, [-2.197_224_6, 0.847_297_9, 0.0]),
        (IdfForm::Positive, [0.105_360_5, 1.203_972_8, LN_2]),
        (IdfForm::None, [1.0; 3]),
    ] {
        let vector = vector(&trees, bare().idf(form), "b");
        assert!(
            vector
                .iter()
                .map(|(term, _)| term)
                .eq(["all", "ash", "oak"])
        );
        (vector.iter().zip(wanted)).for_each(|((_, got), wanted)| near(got, wanted));
    }
}

#[test]
fn the_base_applies_to_both_logarithms() {
    let (trees, logs) = (trees(), bare().tf(TfForm::Log).idf(IdfForm::Plain));
    // log(1 + 3) · log(4/2)
    near(
        vector(&trees, logs.clone().log_base(2.0), "a").weight("oak"),
        2.0,
    );
    near(
        vector(&trees, logs.log_base(10.0), "a").weight("oak"),
        0.181_238_1,
    );
}

#[test]
fn norms_divide_by_the_length_or_by_its_blend_with_the_mean() {
    let trees = trees();
    // The lengths are √11, √3, √5 and 1, whose mean is 2.0711859.
    near(
        vector(&trees, bare().norm(Norm::L2), "a").weight("oak"),
        0.904_534,
    );
    // 3 / (0.25 · 2.0711859 + 0.75 · 3.3166248)
    near(
        vector(&trees, bare().norm(Norm::Pivoted), "a").weight("oak"),
        0.998_248_1,
    );
    near(
        vector(&trees, bare().norm(Norm::Pivoted).slope(0.0), "d").weight("all"),
        0.482_815_2,
    );
    let zeros = vector(&trees, Weighting::new().idf(IdfForm::Plain), "d");
    assert_eq!((zeros.weight("all"), zeros.cosine(&zeros)), (0.0, 0.0));
}

#[test]
fn selection_comes_before_the_norm_and_its_limits_are_inclusive() {
    let reader = trees().reader();
    for (weighting, wanted) in [
        (bare().min_df(2), "all oak"),
        (bare().max_df(0.5), "ash elm fir oak"),
        (bare().max_features(3), "all ash oak"),
        (bare().max_df(0.9).max_features(1), "oak"),
        (bare().min_df(5), ""),
    ] {
        let tfidf = reader.tfidf(weighting).unwrap();
        assert_eq!(
            tfidf
                .matrix()
                .unwrap()
                .terms()
                .collect::<Vec<_>>()
                .join(" "),
            wanted
        );
    }
    near(
        vector(&trees(), bare().norm(Norm::L2).min_df(2), "a").weight("oak"),
        0.948_683_3,
    );
}

#[test]
fn vectors_multiply_and_say_which_terms_they_share() {
    let tfidf = trees().reader().tfidf(bare()).unwrap();
    let [a, new] = [Subject::Id("a"), Subject::Text("Oak, ash, all, unknown")]
        .map(|s| tfidf.vector(s).unwrap());
    assert_eq!(new, tfidf.vector(Subject::Id("b")).unwrap());
    near(a.dot(&new), 4.0);
    near(a.cosine(&new), 4.0 / 33_f64.sqrt());
    let [(first, most), (second, _)] = a.shared_terms(&new)[..] else {
        panic!()
    };
    assert_eq!([first, second], ["oak", "all"]);
    near(most, 3.0 / 33_f64.sqrt());
}

#[test]
fn a_search_adds_up_weights_over_the_matches() {
    let reader = trees().reader();
    let search = |weighting, query: &str, options| {
        let hits = reader
            .tfidf(weighting)
            .unwrap()
            .search(Query::parse(query).unwrap(), &options)
            .unwrap();
        hits.iter()
            .map(|hit| format!("{}={:.2}", hit.id(), hit.score()))
            .collect::<Vec<_>>()
            .join(" ")
    };
    for (query, wanted) in [
        ("oak all", "a=4.00 b=2.00 c=2.00 d=1.00"),
        ("oak oak ash^0.5", "a=6.00 b=2.50"),
        ("+all -oak", "c=2.00 d=1.00"),
        ("\"oak ash\"", "b=2.00"),
        ("pine", ""),
    ] {
        assert_eq!(search(bare(), query, SearchOptions::new()), wanted);
    }
    assert_eq!(
        search(bare(), "oak all", SearchOptions::new().offset(2).limit(1)),
        "c=2.00"
    );
    assert_eq!(search(bare(), "oak", SearchOptions::new().limit(0)), "");
    let negative = search(bare().idf(IdfForm::Robertson), "all", SearchOptions::new());
    assert_eq!(negative, "a=-2.20 b=-2.20 d=-2.20 c=-4.39");
}

#[test]
fn the_exports_are_these_bytes() {
    let scratch = trees();
    scratch.commit([Document::new("e").text("text", "")], &["b".into()]);
    let tfidf = scratch.reader().tfidf(bare()).unwrap();
    let (mut svmlight, mut market) = (Vec::new(), Vec::new());
    tfidf
        .matrix()
        .unwrap()
        .write_svmlight(&mut svmlight)
        .unwrap();
    assert_eq!(
        str::from_utf8(&svmlight),
        Ok("0 1:1.0 2:1.0 4:3.0\n0 1:2.0 3:1.0\n0 1:1.0\n0\n")
    );
    let some = tfidf.matrix_of(["d", "c", "d"]).unwrap();
    some.write_matrix_market(&mut market).unwrap();
    let wanted = "%%MatrixMarket matrix coordinate real general\n3 4 4\n1 1 1.0\n2 1 2.0\n2 3 1.0\n3 1 1.0\n";
    assert_eq!(str::from_utf8(&market), Ok(wanted));
    fails(
        some.write_svmlight(&mut [0; 4][..]),
        ErrorKind::Io,
        "cannot write",
    );
    fails(tfidf.matrix_of(["b"]), ErrorKind::UnknownId, "\"b\"");
}

#[test]
fn values_out_of_range_are_refused() {
    let reader = trees().reader();
    for weighting in [
        bare().slope(1.5),
        bare().log_base(1.0),
        bare().max_df(f64::NAN),
        bare().max_features(0),
    ] {
        fails(reader.tfidf(weighting), ErrorKind::InvalidInput, "must be");
    }
    for threshold in [0.0, 90.0, f32::NAN] {
        fails(
            trees().tfidf().duplicates(threshold),
            ErrorKind::InvalidInput,
            "threshold",
        );
    }
}

#[test]
fn an_empty_index_finds_nothing_and_teaches_nothing() {
    let tfidf = Scratch::of(Analyzer::standard(), &[]).tfidf();
    assert_eq!(tfidf.search("oak", &SearchOptions::new()).unwrap(), []);
    assert_eq!(tfidf.similar(Subject::Text("oak"), 5).unwrap(), []);
    assert_eq!(
        tfidf.keywords(Subject::Text("oak"), 5).unwrap()[0].weight(),
        1.0
    );
    assert_eq!(
        (
            tfidf.duplicates(0.5).unwrap().len(),
            tfidf.matrix().unwrap().ids().len()
        ),
        (0, 0)
    );
    fails(tfidf.cluster(1, 0), ErrorKind::InvalidInput, "no documents");
    fails(
        tfidf.train(&lexmap::Training::new("label")),
        ErrorKind::InvalidInput,
        "no documents",
    );
}

#[test]
fn forms_are_read_by_the_names_that_the_command_uses() {
    assert_eq!("sublinear".parse::<TfForm>().unwrap(), TfForm::Sublinear);
    assert_eq!("robertson".parse::<IdfForm>().unwrap(), IdfForm::Robertson);
    let error = "l1".parse::<Norm>().unwrap_err().to_string();
    assert!(error.contains("one of l2, none, pivoted"), "{error}");
}
