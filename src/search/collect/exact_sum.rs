//! A sum of numbers that rounds once, at the end, and so does not depend on their order.
//!
//! Floats go into one wide fixed-point number (Kulisch's accumulator), whose limbs each stand for 32
//! bits and have room for the carries of 2⁴² values.

use crate::document::Number;

const LIMB_BITS: u32 = 32;
/// The accumulator's bit for 2⁰: its bit 0 is the least that a float has.
const UNIT_BIT: u32 = 1074;
/// Enough for the greatest float times 2⁶⁴.
const LIMBS: usize = 70;

pub(in crate::search) struct ExactSum {
    integers: i128,
    limbs: [i128; LIMBS],
}

impl Default for ExactSum {
    fn default() -> Self {
        Self {
            integers: 0,
            limbs: [0; LIMBS],
        }
    }
}

impl ExactSum {
    /// Adds `number` `count` times.
    pub fn add(&mut self, number: Number, count: u64) {
        let signed = number.as_i64().map(i128::from);
        if let Some(integer) = signed.or(number.as_u64().map(i128::from)) {
            self.integers = (self.integers).wrapping_add(integer.wrapping_mul(count.into()));
            return;
        }
        let bits = number.as_f64().to_bits();
        let exponent = (bits >> 52) as u32 & 0x7ff;
        let mantissa = i128::from(bits & ((1 << 52) - 1) | u64::from(exponent > 0) << 52);
        let sign = if bits >> 63 == 1 { -1 } else { 1 };
        self.add_at(
            exponent.max(1) - 1,
            (sign * mantissa).wrapping_mul(count.into()),
        );
    }

    pub fn absorb(&mut self, other: &Self) {
        self.integers = self.integers.wrapping_add(other.integers);
        for (limb, more) in self.limbs.iter_mut().zip(other.limbs) {
            *limb = limb.wrapping_add(more);
        }
    }

    /// Its limbs that are not 0, by their places, with the integers in the place after the last.
    pub fn parts(&self) -> Vec<(usize, i128)> {
        let all = self.limbs.into_iter().chain([self.integers]).enumerate();
        all.filter(|&(_, part)| part != 0).collect()
    }

    /// Adds the sum that has these [`parts`](Self::parts).
    #[cfg(feature = "serde")]
    pub fn add_parts(&mut self, parts: &[(usize, i128)]) {
        for &(place, part) in parts {
            let own = self.limbs.get_mut(place).unwrap_or(&mut self.integers);
            *own = own.wrapping_add(part);
        }
    }

    fn add_at(&mut self, bit: u32, value: i128) {
        let limb = &mut self.limbs[(bit / LIMB_BITS) as usize];
        *limb = limb.wrapping_add(value << (bit % LIMB_BITS));
    }

    /// Leaves every limb but the last from 0 to 2³².
    fn carry(&mut self) {
        for at in 1..LIMBS {
            self.limbs[at] = self.limbs[at].wrapping_add(self.limbs[at - 1] >> LIMB_BITS);
            self.limbs[at - 1] &= (1 << LIMB_BITS) - 1;
        }
    }

    /// `None` past the range of a float.
    pub fn finish(mut self) -> Option<Number> {
        if self.limbs == [0; LIMBS] {
            let signed = i64::try_from(self.integers).map(Number::from);
            if let Ok(exact) = signed.or_else(|_| u64::try_from(self.integers).map(Number::from)) {
                return Some(exact);
            }
        }
        self.add_at(UNIT_BIT, self.integers & i128::from(u64::MAX));
        self.add_at(UNIT_BIT + 64, self.integers >> 64);
        self.carry();
        let is_negative = self.limbs[LIMBS - 1] < 0;
        if is_negative {
            self.limbs
                .iter_mut()
                .for_each(|limb| *limb = limb.wrapping_neg());
            self.carry();
        }
        // The top three limbs hold over 53 bits, and their last bit stands for all the rest.
        let top = self.limbs.iter().rposition(|&limb| limb != 0).unwrap_or(0);
        let (rest, kept) = self.limbs[..=top].split_at(top.saturating_sub(2));
        let head = kept
            .iter()
            .rfold(0_u128, |head, &limb| head << LIMB_BITS | limb as u128);
        let head = head | u128::from(rest.iter().any(|&limb| limb != 0));
        let exponent = (rest.len() as u32 * LIMB_BITS) as i32 - UNIT_BIT as i32;
        let size = libm::scalbn(head as f64, exponent);
        (size.is_finite()).then(|| if is_negative { -size } else { size }.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(numbers: &[(Number, u64)]) -> Option<Number> {
        let mut sum = ExactSum::default();
        numbers
            .iter()
            .for_each(|&(number, count)| sum.add(number, count));
        sum.finish()
    }

    #[test]
    fn two_floats_add_as_the_processor_adds_them() {
        let mut rng = fastrand::Rng::with_seed(8);
        for _ in 0..20_000 {
            let a = f64::from_bits(rng.u64(..));
            let b = f64::from_bits(a.to_bits() ^ (rng.u64(..) & !(0x7c0 << 52)));
            if a.is_finite() && b.is_finite() {
                let wanted = (a + b).is_finite().then(|| (a + b).into());
                assert_eq!(sum(&[(a.into(), 1), (b.into(), 1)]), wanted, "{a:e} {b:e}");
            }
        }
    }

    #[test]
    fn nothing_is_lost_on_the_way() {
        let cancelled = [
            (1e300.into(), 3),
            (0.5.into(), 1),
            ((-1e300).into(), 3),
            ((-7).into(), 1),
        ];
        assert_eq!(sum(&cancelled), Some((-6.5).into()));
        assert_eq!(sum(&[(0.1.into(), 10)]), Some(1.into()));
        let past_floats = sum(&[((1_i64 << 53).into(), 2), (1.into(), 1)]);
        assert_eq!(past_floats.unwrap().as_i64(), Some((1 << 54) + 1));
        assert_eq!(sum(&[(u64::MAX.into(), 4)]), Some(2_f64.powi(66).into()));
        assert_eq!(sum(&[]), Some(0.into()));
    }
}
