//! A put whose documents come a part at a time.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::Service;
use super::answer::{Answer, Envelope};
use super::change::{Part, Put};
use crate::error::{Error, Result};
use crate::request::RecordWriter;
use crate::request::json::Members;

/// One `put` of any number of documents, in bounded memory, from [`Service::start_put`]. It holds the
/// writer's lock, and to drop it discards all its documents.
#[derive(Debug)]
pub struct PutStream {
    writer: RecordWriter,
    put: Put,
}

impl Service {
    /// Starts a `put`. The request has its keys, but no `op` and no `documents`. Setting `cancel` stops it.
    ///
    /// ```
    /// let service = lexmap::Service::new(lexmap::Index::in_memory()?);
    /// let mut put = service.start_put(r#"{"keyword": ["tag"]}"#, &Default::default())?;
    /// assert_eq!(put.add(r#"{"documents": [{"text": "Brass lamp", "tag": "home"}]}"#)?, ["0"]);
    /// assert!(put.commit().contains(r#""committed":1"#));
    /// # Ok::<(), lexmap::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those that the answer to a `put` can have.
    pub fn start_put(
        &self,
        request: impl AsRef<[u8]>,
        cancel: &Arc<AtomicBool>,
    ) -> Result<PutStream> {
        let mut members = Members::parse(request.as_ref())?;
        let metadata = members.take("metadata")?.unwrap_or_default();
        let mut put = Put::parse(members, self)?;
        let mut writer = self.writer(&metadata, Some(cancel))?;
        put.start(&mut writer)?;
        Ok(PutStream { writer, put })
    }
}

impl PutStream {
    /// Takes an object with the keys `documents`, `dates` and `embeddings` of a `put`, and gives the
    /// documents' ids.
    ///
    /// # Errors
    /// Those that the answer to a `put` can have. The put can then no longer commit.
    pub fn add(&mut self, part: impl AsRef<[u8]>) -> Result<Vec<String>> {
        let has_failed = std::mem::replace(&mut self.put.has_failed, true);
        let mut members = Members::parse(part.as_ref())?;
        let part = Part::take(&mut members)?;
        members.end()?;
        let ids = self.put.add(&mut self.writer, &part)?;
        self.put.has_failed = has_failed;
        Ok(ids)
    }

    /// Commits, and gives the answer, in which the `ids` are empty.
    pub fn commit(mut self) -> String {
        let mut commit = || -> Result<Answer> {
            if self.put.has_failed {
                return Err(Error::invalid(
                    "a part of this put has failed, so nothing is committed",
                ));
            }
            self.writer.writer().check_cancelled()?;
            self.writer.commit()?;
            Ok(self.put.answer(&self.writer, Vec::new()))
        };
        Envelope::line(None, commit())
    }
}
