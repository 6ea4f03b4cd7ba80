//! Looks for all the prefixes at once, by the method that Hyperscan calls Teddy.
//!
//! Prefixes are dealt into eight buckets, one bit each. For each of a prefix's first bytes, two
//! tables give the buckets that allow its low and its high half. An offset is a candidate if one
//! bucket survives every look-up. Libraries have this for native targets only.

use common::scan;
use common::tokens::FORMATS;
use wide::u8x16;

use crate::keys;

/// How many bytes of a prefix are compared.
const DEPTH: usize = 3;

/// The buckets that allow each value of a low and a high half byte, at each depth.
type Tables = [[[u8; 16]; 2]; DEPTH];

/// Prefixes that share a bucket also admit each other's mixtures, so each bucket takes first bytes
/// whose mixtures are rare in source code. The last bucket takes all the others.
const BUCKETS: [&[u8]; 7] = [b"A", b"BGP", b"S", b"s", b"g", b"dx", b"h"];

const TABLES: Tables = {
    let mut tables = [[[0; 16]; 2]; DEPTH];
    add(&mut tables, keys::PREFIXES);
    let mut index = 0;
    while index < FORMATS.len() {
        add(&mut tables, FORMATS[index].prefixes);
        index += 1;
    }
    tables
};

const fn add(tables: &mut Tables, mut prefixes: &[&str]) {
    while let [prefix, rest @ ..] = prefixes {
        let prefix = prefix.as_bytes();
        let mut depth = 0;
        while depth < DEPTH {
            tables[depth][0][(prefix[depth] & 15) as usize] |= 1 << bucket(prefix[0]);
            tables[depth][1][(prefix[depth] >> 4) as usize] |= 1 << bucket(prefix[0]);
            depth += 1;
        }
        prefixes = rest;
    }
}

const fn bucket(first: u8) -> usize {
    let mut bucket = 0;
    while bucket < BUCKETS.len() {
        let mut members = BUCKETS[bucket];
        while let [member, rest @ ..] = members {
            if *member == first {
                return bucket;
            }
            members = rest;
        }
        bucket += 1;
    }
    bucket
}

/// Every offset at which a secret starts, among some at which none does.
pub fn candidates(content: &[u8]) -> Vec<usize> {
    scan::candidates(content, |window| {
        let mut buckets = u8x16::MAX;
        for (depth, [low, high]) in TABLES.into_iter().enumerate() {
            let bytes = window.ahead(depth);
            buckets &= u8x16::from_array(low).shuffle(bytes & u8x16::splat(15));
            buckets &= u8x16::from_array(high).shuffle(bytes >> 4);
        }
        buckets
    })
}
