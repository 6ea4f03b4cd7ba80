//! Finds the few places in a file that deserve a closer look, sixteen bytes at a time.

use wide::u8x16;

const LANES: usize = 16;
/// How many offsets are tested between two branches.
const STRIDE: usize = 4 * LANES;
/// How far past an offset a filter may look.
const LOOKAHEAD: usize = 8;

/// Sixteen offsets of a file, and the bytes just past them. Past the file's end are zeros.
#[derive(Clone, Copy)]
pub struct Window<'a>(&'a [u8; LANES + LOOKAHEAD]);

impl Window<'_> {
    /// The byte at `distance`, up to 8, past each offset.
    #[inline(always)]
    pub fn ahead(self, distance: usize) -> u8x16 {
        u8x16::from_array(*self.0[distance..].first_chunk().expect("within the lookahead"))
    }
}

/// The offsets, in order, at which `filter` gives a lane that is not zero.
#[inline(always)]
pub fn candidates(content: &[u8], filter: impl Fn(Window) -> u8x16) -> Vec<usize> {
    let mut found = Vec::new();
    let mut padded;
    let mut start = 0;
    while start < content.len() {
        let rest = &content[start..];
        let block = match rest.first_chunk() {
            Some(block) => block,
            None => {
                padded = [0; STRIDE + LOOKAHEAD];
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            }
        };
        let window = |at: usize| Window(block[at..].first_chunk().expect("within the block"));
        let mut lanes = [u8x16::ZERO; STRIDE / LANES];
        for (index, lanes) in lanes.iter_mut().enumerate() {
            *lanes = filter(window(index * LANES));
        }
        if (lanes[0] | lanes[1] | lanes[2] | lanes[3]) != u8x16::ZERO {
            let misses = |lanes: &u8x16| u64::from(lanes.simd_eq(u8x16::ZERO).to_bitmask());
            let mut hits = !lanes.iter().rfold(0, |all, lanes| all << LANES | misses(lanes));
            while hits != 0 {
                found.push(start + hits.trailing_zeros() as usize);
                hits &= hits - 1;
            }
        }
        start += STRIDE;
    }
    found.truncate(found.partition_point(|&offset| offset < content.len()));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_is_found_at_every_offset_of_every_length() {
        let is = |lanes: u8x16, byte| lanes.simd_eq(u8x16::splat(byte));
        for length in 9..150 {
            for offset in 0..length - 8 {
                let mut content = vec![b'.'; length];
                (content[offset], content[offset + 8]) = (b'a', b'b');
                let found =
                    candidates(&content, |at| is(at.ahead(0), b'a') & is(at.ahead(8), b'b'));
                assert_eq!(found, [offset], "in {length} bytes");
            }
        }
    }
}
