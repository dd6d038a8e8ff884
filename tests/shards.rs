//! Shards that talk only through JSON answer as one index of all their documents.

use fastrand::Rng;
use lexmap::{ErrorKind, Index, Reader, Request, Service, ShardResults, Survey};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const WORDS: [&str; 12] = [
    "battery",
    "batteries",
    "running",
    "runs",
    "runner",
    "lamp",
    "lantern",
    "refused",
    "connection",
    "книга",
    "книги",
    "天气预报",
];

fn documents() -> Vec<Value> {
    let mut random = Rng::with_seed(2);
    let document = |n| {
        let mut word = || match random.u32(..3) {
            0 => WORDS[random
                .usize(..WORDS.len())
                .min(random.usize(..WORDS.len() + 9))]
            .to_owned(),
            _ => format!("w{}", 400_f64.powf(random.f64()) as u32),
        };
        let text = Vec::from_iter((0..3 + n % 7).map(|_| word())).join(" ");
        let tags = Vec::from_iter(
            (0..n % 3).map(|_| ["Ärger", "apple", "Zoo", "b-1", "c"][random.usize(..5)]),
        );
        json!({
            "id": format!("d{n}"),
            "text": if n == 7 { "telegraphy".to_owned() } else { text },
            "tag": tags,
            "shop": (n % 9 > 0).then(|| format!("s{}", random.u32(..25))),
            "price": (n % 5 > 0).then(|| f64::from(random.u32(..60)) / 10.0),
            "day": format!("2026-01-{:02}T{:02}:00:00Z", random.u32(1..29), random.u32(..24)),
            "emb": (n % 11 > 0).then(|| [(); 4].map(|()| random.f32() - 0.5)),
        })
    };
    (0..400).map(document).collect()
}

/// A deleted document's words must play no part.
fn indexed<'a>(documents: impl Iterator<Item = &'a Value>) -> Reader {
    let index = Index::in_memory().unwrap();
    let ghost = json!({"id": "ghost", "text": "lanterns runny batter w1000", "emb": [1, 0, 0, 0]});
    let documents = Vec::from_iter(documents.cloned().chain([ghost]));
    let kinds = json!({"op": "put", "documents": documents, "keyword": ["tag", "shop"], "number": "price", "date": "day", "vector": "emb"});
    for request in [kinds, json!({"op": "delete", "ids": ["ghost"]})] {
        let answer = Service::new(index.clone()).answer(request.to_string());
        assert!(!answer.contains("\"error\""), "{answer}");
    }
    index.reader().unwrap()
}

fn sent<T: Serialize + DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

fn sharded(request: &Request, shards: &[Reader]) -> lexmap::Result<Value> {
    let mut survey = Survey::new();
    for round in 0.. {
        if survey.is_complete() {
            break;
        }
        assert!(round < 8);
        let replies = shards
            .iter()
            .map(|shard| Ok(sent(&request.survey(shard, &sent(&survey))?)));
        survey.add(&replies.collect::<lexmap::Result<Vec<_>>>()?);
    }
    let (mut responses, mut parts) = (Vec::new(), Vec::<ShardResults>::new());
    for shard in shards {
        let (response, part) = request.run_on_shard(shard, &survey)?;
        responses.push(json!(response));
        parts.push(sent(&part));
    }
    let (response, origins) = request.merge(&shards[0], &survey, &parts)?;
    let mut answer = json!(response);
    for (rank, (shard, at)) in origins.into_iter().enumerate() {
        let whole = &responses[shard]["hits"][at];
        assert!(
            ["id", "score", "scores"]
                .iter()
                .all(|key| answer["hits"][rank][key] == whole[key])
        );
        answer["hits"][rank] = whole.clone();
    }
    Ok(answer)
}

#[test]
fn every_kind_of_search_gives_the_answer_of_one_index() {
    let documents = documents();
    let whole = indexed(documents.iter());
    // One shard is nearly empty, so it knows hardly any of the words.
    let shard_of = |n: usize| if n == 7 { 0 } else { 1 + n % 3 };
    let shards = [0, 1, 2, 3].map(|shard| {
        indexed(
            (0..documents.len())
                .filter(|&n| shard_of(n) == shard)
                .map(|n| &documents[n]),
        )
    });
    let vector = json!([0.3, -0.2, 0.9, 0.1]);
    let queries = [
        json!({}),
        json!({"text": "lamp batteries w2 книгу 天气", "explain": true}),
        json!({"text": "w1 w2 w3", "min_match": 2, "idf": "robertson"}),
        json!({"text": "lamp w", "prefix": true}),
        json!({"text": "runni", "prefix": true, "fuzzy": true}),
        json!({"text": "baterries telegrap w123", "fuzzy": true}),
        json!({"text": "lanterm", "fuzzy": true, "synonyms": ["lantern, lamp"]}),
        json!({"text": "*fused conn*on \"w1 w*\" -run* tag:apple", "syntax": true}),
        json!({"text": "w1", "filter": {"text": {"contains": "ter"}, "price": {">": 1}}, "boost_by": "price"}),
        json!({"text": "lamp", "decay": {"day": "5d"}, "now": "2026-02-01", "boost": {"tag=c": 2}}),
        json!({"vector": vector, "filter": {"tag": {"!=": "c"}}}),
        json!({"vector": vector, "text": "lamp w1 runn", "prefix": true, "vector_weight": 0.3}),
        json!({"vector": vector, "text": "telegraphy", "min_similarity": 0.2}),
        json!({"like": "d8", "text": "battery"}),
    ];
    let pages = [
        json!({"offset": 3, "total": true, "stats": ["price", "day"], "facet": ["shop", "price"]}),
        json!({"count": true, "facet_unfiltered": "tag", "facet_limit": 2}),
        json!({"histogram": {"day": "week", "price": 2}, "histogram_by": "shop", "time_zone": "Asia/Tokyo", "k": 0}),
        json!({"sort": ["price:desc", "_score"], "k": 7}),
        json!({"sort": ["tag", "id:desc"], "collate": "de", "offset": 2}),
        json!({"group": "shop", "k": 6}),
        json!({"group": "shop", "sort": "day", "k": 9}),
    ];
    for (query, page) in queries
        .iter()
        .flat_map(|query| pages.iter().map(move |page| (query, page)))
    {
        let mut keys = query.as_object().unwrap().clone();
        keys.extend(page.as_object().unwrap().clone());
        let request = Request::from_json(json!(keys).to_string()).unwrap();
        let [mut one, mut many] = [request.clone(), request];
        for _ in 0..3 {
            let mut answers = [
                json!(one.run(&whole).unwrap()),
                sharded(&many, &shards).unwrap(),
            ];
            // Under `like` the shards' query is another, and so are its cursors.
            [one.after, many.after] = answers.each_mut().map(|answer| {
                answer["took_us"].take();
                answer["next"].take().as_str().map(str::to_owned)
            });
            assert_eq!(answers[1], answers[0], "{query} {page}");
            assert_eq!(one.after.is_some(), many.after.is_some(), "{query} {page}");
            assert!(one.after == many.after || query["like"].is_string());
            if one.after.is_none() {
                break;
            }
        }
    }
}

#[test]
fn what_is_not_known_to_be_right_is_refused() {
    let shards = [indexed(documents()[..5].iter())];
    for key in ["feedback", "suggest", "correct", "complete", "scorer"] {
        let value = if key == "scorer" {
            json!("tfidf")
        } else {
            json!(true)
        };
        let request = Request::from_json(json!({"text": "lamp", key: value}).to_string()).unwrap();
        let error = sharded(&request, &shards).unwrap_err();
        assert!(error.to_string().contains(key), "{error}");
    }
    for unseen in [
        r#"{"like": "ghost"}"#,
        r#"{"like": "d8", "filter": "id!=d8"}"#,
    ] {
        let error = sharded(&Request::from_json(unseen).unwrap(), &shards).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::UnknownId);
    }
    assert!(
        Request::new("lamp")
            .run_on_shard(&shards[0], &Survey::new())
            .is_err()
    );
}
