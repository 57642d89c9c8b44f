//! Bytes in a file or in memory, so that one implementation of history serves both.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::scratch::Extent;
use crate::sys::disk::{read_at, write_at};

/// What is wrong with a ledger.
#[derive(Debug)]
pub(super) enum Fault {
    Io(io::Error),
    /// The index makes no sense. It can be built again.
    Index,
    /// The log of calls makes no sense, from this byte on.
    Damage(u64),
    /// This file of a deferred call makes no sense.
    Deferred(PathBuf),
    Version(String),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

enum Bytes<'a> {
    File(File),
    Memory(&'a mut Vec<u8>),
    Scratch(&'a mut Extent),
}

/// Nobody else changes it while this value exists.
pub(super) struct Storage<'a> {
    bytes: Bytes<'a>,
    len: u64,
}

impl<'a> Storage<'a> {
    pub fn file(file: File) -> io::Result<Self> {
        Ok(Self { len: file.metadata()?.len(), bytes: Bytes::File(file) })
    }

    pub fn memory(bytes: &'a mut Vec<u8>) -> Self {
        Self { len: bytes.len() as u64, bytes: Bytes::Memory(bytes) }
    }

    pub fn scratch(extent: &'a mut Extent) -> Self {
        Self { len: extent.len, bytes: Bytes::Scratch(extent) }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Fewer bytes only at the end.
    pub fn read(&self, offset: u64, most: u64) -> io::Result<Vec<u8>> {
        let count = most.min(self.len.saturating_sub(offset)) as usize;
        match &self.bytes {
            Bytes::File(file) => {
                let mut bytes = vec![0; count];
                read_at(file, &mut bytes, offset).map(|()| bytes)
            }
            Bytes::Scratch(extent) => {
                let mut bytes = vec![0; count];
                extent.read(offset, &mut bytes).map(|()| bytes)
            }
            Bytes::Memory(bytes) => {
                Ok(bytes.get(offset as usize..).and_then(|rest| rest.get(..count)).unwrap_or_default().to_vec())
            }
        }
    }

    /// `offset` is at most the length.
    pub fn write(&mut self, offset: u64, new: &[u8]) -> io::Result<()> {
        match &mut self.bytes {
            Bytes::File(file) => write_at(file, new, offset)?,
            Bytes::Scratch(extent) => extent.write(offset, new)?,
            Bytes::Memory(bytes) => {
                let start = bytes.len().min(offset as usize);
                bytes.splice(start..bytes.len().min(start + new.len()), new.iter().copied());
            }
        }
        self.len = self.len.max(offset + new.len() as u64);
        Ok(())
    }

    /// Returns where the bytes start. If they do not all fit, none stay.
    pub fn append(&mut self, new: &[u8]) -> io::Result<u64> {
        let start = self.len;
        self.write(start, new).map(|()| start).or_else(|error| self.truncate(start).and(Err(error)))
    }

    pub fn truncate(&mut self, len: u64) -> io::Result<()> {
        match &mut self.bytes {
            Bytes::File(file) => file.set_len(len)?,
            Bytes::Scratch(extent) => extent.len = len,
            Bytes::Memory(bytes) => bytes.truncate(len as usize),
        }
        self.len = len;
        Ok(())
    }

    pub fn sync(&self) -> io::Result<()> {
        if let Bytes::File(file) = &self.bytes { file.sync_all() } else { Ok(()) }
    }
}

/// The layout of the index. One of another version fails its checksums, and is built again.
const INDEX_VERSION: u64 = 1;

/// A value behind a checksum.
pub(super) fn encode_checked(value: &impl Serialize) -> Result<Vec<u8>, Fault> {
    Ok(checksummed(&postcard::to_stdvec(value).map_err(io::Error::other)?))
}

pub(super) fn checksummed(body: &[u8]) -> Vec<u8> {
    [xxh3_64_with_seed(body, INDEX_VERSION).to_le_bytes().as_slice(), body].concat()
}

/// Reads what [`encode_checked`] made. More bytes may follow it.
pub(super) fn decode_checked<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Fault> {
    let (checksum, body) = bytes.split_first_chunk().ok_or(Fault::Index)?;
    let (value, rest) = postcard::take_from_bytes(body).map_err(|_| Fault::Index)?;
    let body = body.get(..body.len() - rest.len()).unwrap_or_default();
    let is_whole = xxh3_64_with_seed(body, INDEX_VERSION) == u64::from_le_bytes(*checksum);
    if is_whole { Ok(value) } else { Err(Fault::Index) }
}
