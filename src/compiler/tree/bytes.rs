//! The bytes of a compiled policy, in memory or in a file.

use std::borrow::Cow;
use std::fmt::Debug;
use std::io;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::slots::Slots;

/// Small, since the parts that a call needs are scattered, and memory that it has not touched yet is slow.
const PAGE_BYTES: usize = 1024;
/// A longer file is read only where a call needs it.
const WHOLE_BYTES: usize = 16 * PAGE_BYTES;
const CHECKSUM_BYTES: usize = size_of::<u64>();

/// An open file, as far as the compiler knows one.
pub(crate) trait ReadAt: Debug + Send + Sync {
    /// Fills the whole buffer, or fails.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
}

#[derive(Debug)]
pub(crate) enum Bytes {
    Whole(Vec<u8>),
    Paged(Pages),
}

#[derive(Debug)]
pub(crate) struct Pages {
    file: Box<dyn ReadAt>,
    length: usize,
    /// So that a change to the file is never misread.
    checksums: Vec<u8>,
    contents: Slots<Option<Box<[u8]>>>,
}

impl Bytes {
    /// One for each page.
    pub fn checksums(bytes: &[u8]) -> Vec<u8> {
        bytes.chunks(PAGE_BYTES).flat_map(checksum).collect()
    }

    pub fn is_paged_at(length: usize) -> bool {
        length > WHOLE_BYTES
    }

    /// The first `length` bytes of a file, which must have these [`Self::checksums`].
    pub fn read(file: impl ReadAt + 'static, length: usize, checksums: Vec<u8>) -> Option<Self> {
        if Self::is_paged_at(length) {
            let count = length.div_ceil(PAGE_BYTES);
            let is_covered = checksums.len() == count * CHECKSUM_BYTES;
            let pages = || Pages { file: Box::new(file), length, checksums, contents: Slots::new(count) };
            return is_covered.then(pages).map(Self::Paged);
        }
        let mut bytes = vec![0; length];
        file.read_at(&mut bytes, 0).ok()?;
        (Self::checksums(&bytes) == checksums).then_some(Self::Whole(bytes))
    }

    /// Reads all pages.
    pub fn is_intact(&self) -> bool {
        (0..self.len()).step_by(PAGE_BYTES).all(|start| self.array::<1>(start).is_some())
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Whole(bytes) => bytes.len(),
            Self::Paged(pages) => pages.length,
        }
    }

    /// `None` if there are no such bytes, or they have changed in the file.
    #[inline]
    pub fn get(&self, range: Range<usize>) -> Option<Cow<'_, [u8]>> {
        match self {
            Self::Whole(bytes) => bytes.get(range).map(Cow::Borrowed),
            Self::Paged(pages) => pages.get(range),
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

impl Pages {
    fn get(&self, range: Range<usize>) -> Option<Cow<'_, [u8]>> {
        let part = |index: usize| {
            let start = index * PAGE_BYTES;
            self.page(index)?.get(range.start.saturating_sub(start)..range.end.checked_sub(start)?.min(PAGE_BYTES))
        };
        match range.start / PAGE_BYTES..range.end.div_ceil(PAGE_BYTES) {
            indexes if indexes.len() == 1 => part(indexes.start).map(Cow::Borrowed),
            indexes => Some(Cow::Owned(indexes.map(part).collect::<Option<Vec<_>>>()?.concat())),
        }
    }

    fn page(&self, index: usize) -> Option<&[u8]> {
        let read = || {
            let expected = self.checksums.as_chunks().0.get(index)?;
            let start = index * PAGE_BYTES;
            let mut content = vec![0; PAGE_BYTES.min(self.length - start)];
            self.file.read_at(&mut content, start as u64).ok()?;
            (checksum(&content) == *expected).then(|| content.into())
        };
        self.contents.get_or_init(index, read)?.as_deref()
    }
}

fn checksum(page: &[u8]) -> [u8; CHECKSUM_BYTES] {
    xxh3_64(page).to_le_bytes()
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
        let bytes = Bytes::read(file.try_clone().unwrap(), length, Bytes::checksums(&content)).unwrap();
        (content, file, bytes)
    }

    #[test]
    fn a_file_reads_as_memory_does() {
        for length in [1, WHOLE_BYTES, WHOLE_BYTES + 1, 2 * WHOLE_BYTES, 3 * WHOLE_BYTES - 7] {
            let (content, _, bytes) = stored(length);
            let places = [0, 1, PAGE_BYTES - 1, PAGE_BYTES, PAGE_BYTES + 1, length - 1, length, length + 1];
            for range in places.iter().flat_map(|&start| places.map(|end| start..end)).filter(|it| !it.is_empty()) {
                assert_eq!(bytes.get(range.clone()).as_deref(), content.get(range.clone()), "{range:?} of {length}");
            }
            assert!(bytes.is_intact());
        }
    }

    #[test]
    fn a_later_change_to_the_file_is_not_read() {
        let (content, file, bytes) = stored(2 * WHOLE_BYTES);
        file.write_all_at(&[!content[5]], 5).unwrap();
        file.set_len(WHOLE_BYTES as u64).unwrap();
        assert!(!bytes.is_intact());
        assert_eq!(bytes.array::<1>(0), None);
        assert_eq!(bytes.array(PAGE_BYTES), Some([content[PAGE_BYTES]]));
        assert_eq!(bytes.array::<1>(WHOLE_BYTES), None);
    }
}
