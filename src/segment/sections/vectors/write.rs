//! Writes the vectors of a flush or a merge, a few blocks at a time.

use std::borrow::Cow;
use std::ops::Range;

use zerocopy::IntoBytes;
use zerocopy::little_endian::F32;

use super::{BLOCK, Block, Header, TAG};
use crate::codec::bitmap;
use crate::codec::simd::Simd;
use crate::codec::vector::{Centre, row_bytes};
use crate::error::Result;
use crate::pool;
use crate::segment::DocId;
use crate::segment::file::SharedFile;
use crate::segment::sections::{Flush, Merge};
use crate::segment::source::Source;
use crate::segment::summary::Summary;

/// Fewer vectors are scored from their floats, in less time than a query takes to prepare for codes.
const MIN_CODED_VECTORS: usize = 48;
/// Below this, a row is no smaller than half of its floats.
const MIN_CODED_DIMENSION: usize = 26;
/// The centre is the mean of about this many vectors, from this many places in the segment.
const SAMPLE: usize = 2048;
const SAMPLE_PLACES: u32 = 8;
/// Rows are written in runs of about this size, so that a scan brings no floats in from the disk.
const RUN_BYTES: usize = 4 << 20;

/// Some documents that have a vector, ascending.
type Found<'a> = Vec<(DocId, Cow<'a, [F32]>)>;

pub(super) fn flush(input: &Flush, file: &SharedFile) -> Result<()> {
    let vector = input.vectors;
    write(input.summary, 1, file, &|field, docs| {
        Ok(docs
            .filter_map(|doc| Some((doc, vector(doc, field)?.into())))
            .collect())
    })
}

pub(super) fn merge(input: &Merge, threads: usize, file: &SharedFile) -> Result<()> {
    write(input.summary, threads, file, &|field, docs| {
        let (field, mut found) = (&input.summary.fields[field as usize], Vec::new());
        for source in input.sources {
            gather(source, &field.name, docs.clone(), &mut found)?;
            if found
                .iter()
                .any(|(_, vector)| Some(vector.len()) != field.kind.dimension())
            {
                return Err(source
                    .segment
                    .pages()
                    .damaged("its vectors differ in dimension from the index's"));
            }
        }
        Ok(found)
    })
}

/// Adds the source's vectors whose documents get a number in `merged`.
fn gather<'a>(
    source: &Source<'a>,
    field: &str,
    merged: Range<DocId>,
    found: &mut Found<'a>,
) -> Result<()> {
    let segment = source.segment;
    if merged.end <= source.first_doc || source.first_doc + segment.live_documents() <= merged.start
    {
        return Ok(());
    }
    let (mut first, mut end) = (0, segment.documents());
    while first < end {
        let middle = first.midpoint(end);
        if source.renumber(middle) < merged.start {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    let (vectors, mut stored) = (segment.vectors(field)?, segment.stored());
    let live = (first..segment.documents()).filter(|&doc| segment.is_live(doc));
    for (doc, new) in live.zip(merged.start.max(source.first_doc)..merged.end) {
        if source.convert.is_some() {
            let document = source.document(&mut stored, doc)?;
            let vector = document.get(field).and_then(|value| value.as_vector());
            found
                .extend(vector.map(|vector| (new, vector.iter().copied().map(F32::new).collect())));
        } else if let Some(vectors) = &vectors {
            found.extend(vectors.get(doc)?.map(|vector| (new, vector.into())));
        }
    }
    Ok(())
}

fn write<'a>(
    summary: &Summary,
    threads: usize,
    file: &SharedFile,
    vectors: &(dyn Fn(u32, Range<DocId>) -> Result<Found<'a>> + Sync),
) -> Result<()> {
    let blocks = summary.documents.div_ceil(BLOCK);
    let mut headers = Vec::new();
    for (field, number) in summary.fields.iter().zip(0..) {
        let Some(dimension) = field.kind.dimension() else {
            continue;
        };
        let read = |block: u32| {
            vectors(
                number,
                block * BLOCK..summary.documents.min((block + 1) * BLOCK),
            )
        };
        let (mean, sampled) = sample_mean(dimension, blocks, read)?;
        if sampled == 0 {
            continue;
        }
        let has_rows = sampled >= MIN_CODED_VECTORS && dimension >= MIN_CODED_DIMENSION;
        let centre = has_rows.then(|| Centre::new(&mean, Simd::detect()));
        let run = (RUN_BYTES / row_bytes(dimension) / BLOCK as usize).max(1);
        let runs = (0..blocks)
            .step_by(run)
            .map(|first| first..blocks.min(first + run as u32));
        let table = pool::map(
            threads,
            runs,
            || (),
            |(), run| write_run(run.map(read), centre.as_ref(), file),
        )?;
        let file = &mut file.lock();
        let centre_at = if has_rows {
            file.write(mean.as_bytes())?.at
        } else {
            0
        };
        headers.push(Header {
            field: number.into(),
            blocks_at: file.write(table.concat().as_bytes())?.at.into(),
            centre_at: centre_at.into(),
        });
    }
    if headers.is_empty() {
        return Ok(());
    }
    file.lock().section(TAG, &[headers.as_bytes()])
}

/// The mean of some of the vectors, and their number, which is that of them all if they are few.
fn sample_mean<'a>(
    dimension: usize,
    blocks: u32,
    read: impl Fn(u32) -> Result<Found<'a>>,
) -> Result<(Vec<F32>, usize)> {
    let stride = blocks.div_ceil(SAMPLE_PLACES);
    let (mut sums, mut count) = (vec![0.0; dimension], 0);
    for block in (0..stride).flat_map(|first| (first..blocks).step_by(stride as usize)) {
        for (_, vector) in read(block)?.iter().take(SAMPLE / SAMPLE_PLACES as usize) {
            (sums.iter_mut().zip(&**vector))
                .for_each(|(sum, value)| *sum += f64::from(value.get()));
            count += 1;
        }
        if count >= SAMPLE {
            break;
        }
    }
    let mean = sums.iter().map(|sum| F32::new((sum / count as f64) as f32));
    Ok((mean.collect(), count))
}

fn write_run<'a>(
    blocks: impl Iterator<Item = Result<Found<'a>>>,
    centre: Option<&Centre>,
    file: &SharedFile,
) -> Result<Vec<Block>> {
    let (mut table, mut rows) = (Vec::new(), Vec::new());
    for found in blocks {
        let (found, mut block) = (found?, Block::default());
        block.rows_at.set(rows.len() as u64);
        for (doc, vector) in &found {
            bitmap::insert(&mut block.present, doc % BLOCK);
            centre
                .into_iter()
                .for_each(|centre| centre.encode(vector, &mut rows));
        }
        let file = &mut file.lock();
        block.floats_at.set(file.position());
        found
            .iter()
            .try_for_each(|(_, vector)| file.write(vector.as_bytes()).map(drop))?;
        table.push(block);
    }
    let start = file.lock().write(&rows)?.at;
    table.iter_mut().for_each(|block| block.rows_at += start);
    Ok(table)
}
