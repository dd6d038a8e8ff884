//! A request over shards that are in separate processes.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::vector::{liked, not_liked, vector_field};
use super::{Filter, Request, Response, Searcher};
use crate::api::Reader;
use crate::document::Date;
use crate::error::{Error, Result};
use crate::search::{Facts, Part};

/// The keys that are known to give the answer of one index. Any other is refused.
const SHARDED_KEYS: &str = "text all min_match syntax prefix fuzzy synonyms filter filter_any has lacks \
    time_zone k offset sort collate after group count total facet facet_unfiltered facet_limit histogram \
    histogram_by stats fields source no_snippet snippets snippet_length explain timeout threads weight boost \
    boost_by decay now k1 b idf vector like vector_weight min_similarity vectors";

/// What shards in separate processes must know of each other to answer one [`Request`] as one index
/// of all their documents would, to the last bit.
///
/// A plain search takes one round of [`Request::survey`], and one with prefixes, typos or both words
/// and a vector takes a few more. The shards must have the same fields and analyzer, and no id in
/// common. Each must use one [`Reader`] throughout. A survey and [`ShardResults`] can be serialized,
/// for a process of the same release to read.
///
/// ```
/// # let shard = |id, text| -> lexmap::Result<_> {
/// #     let index = lexmap::Index::in_memory()?;
/// #     let mut writer = index.writer()?;
/// #     writer.put(lexmap::Document::new(id).text("text", text))?;
/// #     writer.commit()?;
/// #     index.reader()
/// # };
/// let shards = [shard("a", "Brass lamp")?, shard("b", "Lantern")?];
/// let request = lexmap::Request::from_json(r#"{"text": "lant", "prefix": true}"#)?;
/// let mut survey = lexmap::Survey::new();
/// while !survey.is_complete() {
///     let replies = shards.iter().map(|shard| request.survey(shard, &survey));
///     survey.add(&replies.collect::<lexmap::Result<Vec<_>>>()?);
/// }
/// let parts = shards.iter().map(|shard| Ok(request.run_on_shard(shard, &survey)?.1));
/// let parts = parts.collect::<lexmap::Result<Vec<_>>>()?;
/// let (response, origins) = request.merge(&shards[0], &survey, &parts)?;
/// assert_eq!((response.hits()[0].id(), origins[0]), ("b", (1, 0)));
/// # Ok::<(), lexmap::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Survey {
    /// In a reply, the one that follows unless its facts are news.
    stage: Stage,
    facts: Facts,
    /// The bits of the vector that `like` names.
    like: Option<Vec<u32>>,
    /// The shards' own clocks differ.
    now: Date,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Stage {
    Start,
    Terms,
    /// The best scores of each side of a hybrid search.
    Windows,
    Complete,
}

/// One shard's hits and counts, for [`Request::merge`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShardResults(Part);

impl Survey {
    /// One that knows nothing yet.
    pub fn new() -> Self {
        Self {
            stage: Stage::Start,
            facts: Facts::default(),
            like: None,
            now: SystemTime::now().into(),
        }
    }

    /// Whether no more rounds are needed.
    pub fn is_complete(&self) -> bool {
        self.stage == Stage::Complete
    }

    /// Takes in every shard's reply to one round.
    pub fn add(&mut self, replies: &[Self]) {
        let is_news = self
            .facts
            .add(&Vec::from_iter(replies.iter().map(|reply| &reply.facts)));
        let next = replies.first().map_or(Stage::Complete, |reply| reply.stage);
        self.stage = if is_news { Stage::Terms } else { next };
        self.like =
            (self.like.take()).or_else(|| replies.iter().find_map(|reply| reply.like.clone()));
    }
}

impl Default for Survey {
    fn default() -> Self {
        Self::new()
    }
}

impl Request {
    /// One shard's reply to a round of a [`Survey`].
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for a key that needs the shards
    /// [pooled](Reader::pool), such as `suggest` or `feedback`; and as [`run`](Self::run).
    pub fn survey(&self, shard: &Reader, survey: &Survey) -> Result<Survey> {
        self.check_shardable()?;
        let mut reply = Survey {
            stage: Stage::Terms,
            now: survey.now,
            ..Survey::new()
        };
        if let (Stage::Start, Some((field, id))) = (survey.stage, &self.like) {
            let field = vector_field(shard, field.as_deref())?;
            let filter = Filter::all(self.filters()).query_in(shard, &self.zone())?;
            let document = liked(shard, id, Some(filter))?;
            let floats = document
                .as_ref()
                .and_then(|document| document.get(field)?.as_vector());
            reply.like = floats.map(|floats| floats.iter().copied().map(f32::to_bits).collect());
            return Ok(reply);
        }
        let prepared = self
            .on_shard(shard, survey, true)?
            .prepare(self.query_text())?;
        let (search, is_last) = (prepared.run(), survey.stage == Stage::Windows);
        reply.facts = search.share(is_last)?;
        reply.stage = if search.is_hybrid() && !is_last {
            Stage::Windows
        } else {
            Stage::Complete
        };
        Ok(reply)
    }

    /// A response with each of this shard's hits that the page may take, and the results to merge.
    ///
    /// # Errors
    /// As [`survey`](Self::survey), and if that is not complete.
    pub fn run_on_shard(
        &self,
        shard: &Reader,
        survey: &Survey,
    ) -> Result<(Response, ShardResults)> {
        let searcher = self.on_shard(shard, survey, false)?;
        let (response, part) = searcher.search_by(self.query_text(), |search| search.part())?;
        Ok((response, ShardResults(part)))
    }

    /// The answer for all the shards, worked out with any one of them. It has no documents or
    /// snippets, so each hit comes with the position of its shard in `parts`, and its own in that
    /// shard's response.
    ///
    /// # Errors
    /// As [`run_on_shard`](Self::run_on_shard), and if `parts` are of another request.
    pub fn merge(
        &self,
        shard: &Reader,
        survey: &Survey,
        parts: &[ShardResults],
    ) -> Result<(Response, Vec<(usize, usize)>)> {
        let bare = Self {
            fields: Some(Vec::new()),
            source: false,
            no_snippet: true,
            explain: false,
            ..self.clone()
        };
        let parts = Vec::from_iter(parts.iter().map(|part| &part.0));
        (bare.on_shard(shard, survey, false)?)
            .search_by(self.query_text(), |search| search.merge(&parts))
    }

    fn on_shard(&self, shard: &Reader, survey: &Survey, is_surveying: bool) -> Result<Searcher> {
        if !is_surveying && !survey.is_complete() {
            return Err(Error::invalid(
                "the survey of the shards needs another round",
            ));
        }
        let mut request = self.clone();
        if !request.decay.is_empty() {
            request.now.get_or_insert_with(|| survey.now.to_string());
        }
        if let Some((field, id)) = request.like.take_if(|_| self.vector.is_none()) {
            let bits = survey
                .like
                .as_ref()
                .ok_or_else(|| not_liked(&id).and("it needs a vector too"))?;
            request.vector = Some((field, bits.iter().copied().map(f32::from_bits).collect()));
            let others = json!({"id": {"!=": id}}).to_string().parse()?;
            request.filter = Some(Filter::all(request.filter.into_iter().chain([others])));
        }
        let searcher = Searcher::new(shard, &request)?;
        Ok(searcher.with_options(|options| options.on_shard(&survey.facts, is_surveying)))
    }

    fn check_shardable(&self) -> Result<()> {
        let scorer = self.scorer.clone().filter(|name| name == "bm25");
        let [own, usual] = [
            self,
            &Self {
                scorer,
                ..Self::default()
            },
        ]
        .map(|request| json!(request));
        let mut keys = own.as_object().into_iter().flatten();
        let is_sharded = |key: &str| SHARDED_KEYS.split(' ').any(|own| own == key);
        match keys.find(|(key, value)| usual[key] != **value && !is_sharded(key)) {
            Some((key, _)) => Err(Error::invalid(format!(
                "`{key}` needs the shards pooled in one process"
            ))),
            None => Ok(()),
        }
    }
}
