//! Growing byte strings in one temporary file, for history that has outgrown memory.
//!
//! The file has no name, so nothing is left of it however the process ends. Each string has an
//! extent whose size is a power of two, and moves to a larger one when it must, as a `Vec` does.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::sys::disk::{read_at, write_at};

const LEAST_CAPACITY: u64 = 64;
const COPIED_AT_ONCE: u64 = 1 << 20;

pub(super) struct Scratch {
    file: File,
    space: Mutex<Space>,
}

#[derive(Default)]
struct Space {
    end: u64,
    /// The starts of the free extents, by capacity.
    free: BTreeMap<u64, Vec<u64>>,
}

pub(super) struct Extent {
    scratch: Arc<Scratch>,
    start: u64,
    capacity: u64,
    pub len: u64,
}

impl Scratch {
    pub fn new() -> io::Result<Arc<Self>> {
        Ok(Arc::new(Self { file: tempfile::tempfile()?, space: Mutex::default() }))
    }

    pub fn store(self: &Arc<Self>, bytes: &[u8]) -> io::Result<Extent> {
        let mut extent = self.allocate(bytes.len() as u64);
        extent.write(0, bytes).map(|()| extent)
    }

    fn allocate(self: &Arc<Self>, len: u64) -> Extent {
        let capacity = len.max(LEAST_CAPACITY).next_power_of_two();
        let mut space = self.space();
        let start = space.free.get_mut(&capacity).and_then(Vec::pop).unwrap_or_else(|| {
            space.end += capacity;
            space.end - capacity
        });
        Extent { scratch: self.clone(), start, capacity, len: 0 }
    }

    fn space(&self) -> MutexGuard<'_, Space> {
        self.space.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Extent {
    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        read_at(&self.scratch.file, bytes, self.start.saturating_add(offset))
    }

    pub fn write(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let end = offset + bytes.len() as u64;
        if end > self.capacity {
            let mut larger = self.scratch.allocate(end);
            while larger.len < self.len {
                let mut chunk = vec![0; (self.len - larger.len).min(COPIED_AT_ONCE) as usize];
                self.read(larger.len, &mut chunk)?;
                larger.write(larger.len, &chunk)?;
            }
            *self = larger;
        }
        write_at(&self.scratch.file, bytes, self.start + offset)?;
        self.len = self.len.max(end);
        Ok(())
    }
}

impl Drop for Extent {
    fn drop(&mut self) {
        self.scratch.space().free.entry(self.capacity).or_default().push(self.start);
    }
}
