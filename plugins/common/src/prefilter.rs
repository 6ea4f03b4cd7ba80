//! Looks for all the prefixes at once, by the method that Hyperscan calls Teddy.
//!
//! Prefixes are dealt into eight buckets, one bit each. For each of a prefix's first bytes, two
//! tables give the buckets that allow its low and its high half. An offset is a candidate if one
//! bucket survives every look-up. Libraries have this for native targets only.
//!
//! About one offset in a thousand gets that far. It is then looked up again, a whole byte at a time
//! and with a bit for each prefix.

use crate::scan;
use crate::tokens::FORMATS;
use wide::u8x16;

use crate::keys;

/// How many bytes of a prefix the first and the second look compare.
const ROUGH_DEPTH: usize = 3;
const EXACT_DEPTH: usize = 6;

/// The first two bytes of each bucket's prefixes; the last bucket takes all the others. Prefixes
/// that share a bucket also admit each other's mixtures, and these mixtures are rare in source code.
const BUCKETS: [&[&[u8; 2]]; 7] = [
    &[b"AG", b"AI", b"AK", b"BE", b"GO"],
    &[b"AS", b"Ac", b"SE", b"Se", b"se"],
    &[b"Pr", b"np"],
    &[b"dc", b"do", b"hf", b"ho"],
    &[b"gh", b"gi", b"gl"],
    &[b"py", b"sh", b"xa", b"xo"],
    &[b"rk", b"sk"],
];

struct Tables {
    /// The buckets that allow each value of a low and a high half byte, at each depth.
    rough: [[[u8; 16]; 2]; ROUGH_DEPTH],
    /// The prefixes that allow each byte, at each depth.
    exact: [[u64; 256]; EXACT_DEPTH],
    prefixes: u32,
}

static TABLES: Tables = {
    let mut tables =
        Tables { rough: [[[0; 16]; 2]; ROUGH_DEPTH], exact: [[0; 256]; EXACT_DEPTH], prefixes: 0 };
    tables.add(keys::PREFIXES);
    let mut index = 0;
    while index < FORMATS.len() {
        tables.add(FORMATS[index].prefixes);
        index += 1;
    }
    tables
};

impl Tables {
    const fn add(&mut self, mut prefixes: &[&str]) {
        while let [prefix, rest @ ..] = prefixes {
            let mut depth = 0;
            while depth < EXACT_DEPTH {
                self.allow(prefix.as_bytes(), depth);
                depth += 1;
            }
            self.prefixes += 1;
            prefixes = rest;
        }
    }

    const fn allow(&mut self, prefix: &[u8], depth: usize) {
        if depth < ROUGH_DEPTH {
            self.rough[depth][0][(prefix[depth] & 15) as usize] |= 1 << bucket(prefix);
            self.rough[depth][1][(prefix[depth] >> 4) as usize] |= 1 << bucket(prefix);
        }
        let mut byte = 0;
        while byte < 256 {
            if depth >= prefix.len() || prefix[depth] as usize == byte {
                self.exact[depth][byte] |= 1 << self.prefixes;
            }
            byte += 1;
        }
    }
}

const fn bucket(prefix: &[u8]) -> usize {
    let mut bucket = 0;
    while bucket < BUCKETS.len() {
        let mut members = BUCKETS[bucket];
        while let [member, rest @ ..] = members {
            if member[0] == prefix[0] && member[1] == prefix[1] {
                return bucket;
            }
            members = rest;
        }
        bucket += 1;
    }
    bucket
}

/// Every offset at which a secret starts, among a few at which none does.
pub fn candidates(content: &[u8]) -> Vec<usize> {
    let mut offsets = scan::candidates(content, |window| {
        let mut buckets = u8x16::MAX;
        for (depth, [low, high]) in TABLES.rough.into_iter().enumerate() {
            let bytes = window.ahead(depth);
            buckets &= u8x16::from_array(low).shuffle(bytes & u8x16::splat(15));
            buckets &= u8x16::from_array(high).shuffle(bytes >> 4);
        }
        buckets
    });
    offsets.retain(|&offset| {
        let allowed = content[offset..].iter().zip(&TABLES.exact);
        allowed.fold(u64::MAX, |prefixes, (&byte, table)| prefixes & table[usize::from(byte)]) != 0
    });
    offsets
}
