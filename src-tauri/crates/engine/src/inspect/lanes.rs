//! Tests sixteen bytes at once. The compiler does not reliably vectorise the same loops written byte by byte.

use wide::i8x16;

pub const LANES: usize = 16;

/// All ones in each lane that passed a test.
pub type Mask = i8x16;

#[derive(Clone, Copy)]
pub struct Lanes(i8x16);

impl Lanes {
    #[inline(always)]
    pub fn load(bytes: &[u8; LANES]) -> Self {
        Self(wide::bytemuck::cast(*bytes))
    }

    #[inline(always)]
    pub fn is(self, byte: u8) -> Mask {
        self.0.simd_eq(i8x16::splat(byte as i8))
    }

    /// Shifts `first` to the least signed value, so that one comparison tests the range.
    #[inline(always)]
    pub fn within(self, first: u8, last: u8) -> Mask {
        let shift = 0x80u8.wrapping_sub(first);
        (self.0 + i8x16::splat(shift as i8)).simd_lt(i8x16::splat(last.wrapping_add(shift).wrapping_add(1) as i8))
    }
}
