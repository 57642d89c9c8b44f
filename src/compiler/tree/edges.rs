//! A switch's edges in a compiled policy: a hash table whose buckets are decoded as a call looks into them.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Compiled, NodeId, Probe, ProbeKind};
use crate::compiler::id::{Id, id};

/// How many edges a bucket holds on average.
const BUCKET_EDGES: usize = 8;
/// About one in this many keys that have no edge passes the filter.
const FILTER_BITS_A_GRAM: usize = 32;
const FILTER_BITS_A_FOLDER: usize = 8;

id!(pub(super) BucketId);
pub(super) type Bucket = Vec<(Word, NodeId)>;

/// Stored at its full length, since hashes do not get shorter.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Word(#[serde(with = "postcard::fixint::le")] u64);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Switch {
    pub probe: Probe,
    buckets: Range<u32>,
    count: usize,
    /// A Bloom filter with one hash. Only switches that look up many keys for one value have one.
    filter: Vec<Word>,
}

impl Switch {
    /// Appends the edges to `buckets`. `None` if there are none.
    pub(super) fn new(probe: &Probe, edges: &BTreeSet<(u64, NodeId)>, buckets: &mut Vec<Bucket>) -> Option<Self> {
        let count = edges.len();
        let filter_bits = match probe.kind {
            ProbeKind::Grams => count * FILTER_BITS_A_GRAM,
            ProbeKind::Segments => count * FILTER_BITS_A_FOLDER,
            _ => 0,
        };
        let mut filter = vec![Word::default(); filter_bits.div_ceil(64)];
        let mut own = vec![Bucket::new(); count.div_ceil(BUCKET_EDGES)];
        for &(key, child) in edges {
            let (bucket, bit) = (place(key, own.len()), place(key, filter.len() * 64));
            own.get_mut(bucket)?.push((Word(key), child));
            if let Some(Word(word)) = filter.get_mut(bit / 64) {
                *word |= 1 << (bit % 64);
            }
        }
        let start = buckets.len() as u32;
        buckets.extend(own);
        (count > 0).then(|| Self { probe: probe.clone(), buckets: start..buckets.len() as u32, count, filter })
    }

    /// Distinct for each switch of a policy.
    pub fn id(&self) -> u32 {
        self.buckets.start
    }
}

/// One of so many places for a key, by Fibonacci hashing: grams and numbers are no hashes themselves.
fn place(key: u64, places: usize) -> usize {
    ((u128::from(key.wrapping_mul(0x9e37_79b9_7f4a_7c15)) * places as u128) >> 64) as usize
}

/// The edges of one switch.
#[derive(Clone, Copy)]
pub(crate) struct Edges<'a> {
    pub(super) policy: &'a Compiled,
    pub(super) switch: &'a Switch,
}

impl<'a> Edges<'a> {
    pub fn count(self) -> usize {
        self.switch.count
    }

    pub fn add_all(self, children: &mut Vec<NodeId>) {
        // A damaged table may claim any number of buckets.
        for bucket in (0..self.switch.buckets.len()).map_while(|index| self.bucket(index)) {
            children.extend(bucket.iter().map(|&(_, child)| child));
        }
    }

    /// A quick test that turns away most keys with no edge.
    pub fn may_have(self, key: u64) -> bool {
        let bit = place(key, self.switch.filter.len() * 64);
        self.switch.filter.get(bit / 64).is_none_or(|Word(word)| (word >> (bit % 64)) & 1 == 1)
    }

    #[inline(never)]
    pub fn add_found(self, key: u64, children: &mut Vec<NodeId>) {
        for &(Word(own), child) in self.bucket(place(key, self.switch.buckets.len())).unwrap_or_default() {
            if own == key {
                children.push(child);
            }
        }
    }

    fn bucket(self, index: usize) -> Option<&'a [(Word, NodeId)]> {
        self.policy.bucket(BucketId::at(self.switch.buckets.start as usize + index)).map(Vec::as_slice)
    }
}
