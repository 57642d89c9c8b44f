//! The bytes of a compiled policy, in memory or in a file.

use std::borrow::Cow;
use std::fmt::Debug;
use std::io;
use std::ops::Range;
use std::sync::OnceLock;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

const PAGE_BYTES: usize = 4096;
/// A longer file is not kept in memory, since fresh memory costs a hook more than reading twice.
const BUFFER_BYTES: usize = 16 * PAGE_BYTES;

/// An open file, as far as the compiler knows one.
pub(crate) trait ReadAt: Debug + Send + Sync {
    /// Fills the whole buffer, or fails.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
}

#[derive(Debug)]
pub(crate) enum Bytes {
    Whole(Vec<u8>),
    Paged { file: Box<dyn ReadAt>, length: usize, pages: Vec<Page> },
}

#[derive(Debug)]
pub(crate) struct Page {
    /// From when the file was opened, so that a later change to it is never misread.
    checksum: u64,
    content: OnceLock<Option<Box<[u8]>>>,
}

impl Bytes {
    /// The first `length` bytes of a file.
    pub fn read(file: impl ReadAt + 'static, length: usize) -> Option<Self> {
        let mut buffer = vec![0; length.min(BUFFER_BYTES)];
        if length <= BUFFER_BYTES {
            return file.read_at(&mut buffer, 0).ok().map(|()| Self::Whole(buffer));
        }
        let mut pages = Vec::with_capacity(length.div_ceil(PAGE_BYTES));
        for start in (0..length).step_by(BUFFER_BYTES) {
            buffer.truncate(length - start);
            file.read_at(&mut buffer, start as u64).ok()?;
            let page = |content| Page { checksum: xxh3_64(content), content: OnceLock::new() };
            pages.extend(buffer.chunks(PAGE_BYTES).map(page));
        }
        Some(Self::Paged { file: Box::new(file), length, pages })
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Whole(bytes) => bytes.len(),
            Self::Paged { length, .. } => *length,
        }
    }

    /// The same for the same bytes, wherever they are kept.
    pub fn checksum(&self, seed: u64) -> u64 {
        match self {
            Self::Whole(bytes) => Self::checksum_of(bytes, seed),
            Self::Paged { pages, .. } => pages.iter().map(|page| page.checksum).fold(seed, add_page),
        }
    }

    pub fn checksum_of(bytes: &[u8], seed: u64) -> u64 {
        bytes.chunks(PAGE_BYTES).map(xxh3_64).fold(seed, add_page)
    }

    /// `None` if there are no such bytes, or they have changed in the file.
    #[inline]
    pub fn get(&self, range: Range<usize>) -> Option<Cow<'_, [u8]>> {
        match self {
            Self::Whole(bytes) => bytes.get(range).map(Cow::Borrowed),
            Self::Paged { file, length, pages } => from_pages(&**file, *length, pages, range),
        }
    }

    #[inline]
    pub fn array<const N: usize>(&self, start: usize) -> Option<[u8; N]> {
        self.get(start..start.checked_add(N)?)?.first_chunk().copied()
    }

    /// Where the record lies whose length is written in the four bytes before `end`.
    pub fn record_before(&self, end: usize) -> Option<Range<usize>> {
        let end = end.checked_sub(size_of::<u32>())?;
        Some(end.checked_sub(u32::from_le_bytes(self.array(end)?) as usize)?..end)
    }
}

fn add_page(sum: u64, page: u64) -> u64 {
    xxh3_64_with_seed(&page.to_le_bytes(), sum)
}

fn from_pages<'a>(file: &dyn ReadAt, length: usize, pages: &'a [Page], range: Range<usize>) -> Option<Cow<'a, [u8]>> {
    let part = |index: usize| {
        let (page, start) = (pages.get(index)?, index * PAGE_BYTES);
        let content = page.content.get_or_init(|| {
            let mut content = vec![0; PAGE_BYTES.min(length - start)];
            file.read_at(&mut content, start as u64).ok()?;
            (xxh3_64(&content) == page.checksum).then(|| content.into())
        });
        content.as_ref()?.get(range.start.saturating_sub(start)..range.end.checked_sub(start)?.min(PAGE_BYTES))
    };
    match range.start / PAGE_BYTES..range.end.div_ceil(PAGE_BYTES) {
        indexes if indexes.len() == 1 => part(indexes.start).map(Cow::Borrowed),
        indexes => Some(Cow::Owned(indexes.map(part).collect::<Option<Vec<_>>>()?.concat())),
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::os::unix::fs::FileExt;

    use super::*;

    fn stored(length: usize) -> (Vec<u8>, File, Bytes) {
        let mut content = vec![0; length];
        fastrand::Rng::with_seed(1).fill(&mut content);
        let file = tempfile::tempfile().unwrap();
        file.write_all_at(&content, 0).unwrap();
        let bytes = Bytes::read(file.try_clone().unwrap(), length).unwrap();
        (content, file, bytes)
    }

    #[test]
    fn a_file_reads_as_memory_does() {
        for length in [1, BUFFER_BYTES, BUFFER_BYTES + 1, 2 * BUFFER_BYTES, 3 * BUFFER_BYTES - 7] {
            let (content, _, bytes) = stored(length);
            let places = [0, 1, PAGE_BYTES - 1, PAGE_BYTES, PAGE_BYTES + 1, length - 1, length, length + 1];
            for range in places.iter().flat_map(|&start| places.map(|end| start..end)).filter(|it| !it.is_empty()) {
                assert_eq!(bytes.get(range.clone()).as_deref(), content.get(range.clone()), "{range:?} of {length}");
            }
            assert_eq!(bytes.checksum(7), Bytes::Whole(content).checksum(7));
        }
    }

    #[test]
    fn a_later_change_to_the_file_is_not_read() {
        let (content, file, bytes) = stored(2 * BUFFER_BYTES);
        file.write_all_at(&[!content[5]], 5).unwrap();
        file.set_len(BUFFER_BYTES as u64).unwrap();
        assert_eq!(bytes.array::<1>(0), None);
        assert_eq!(bytes.array(PAGE_BYTES), Some([content[PAGE_BYTES]]));
        assert_eq!(bytes.array::<1>(BUFFER_BYTES), None);
    }
}
