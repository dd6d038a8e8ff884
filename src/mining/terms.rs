//! Many terms in one allocation.

#[derive(Clone, Default, PartialEq)]
pub(super) struct Terms {
    text: String,
    ends: Vec<usize>,
}

impl Terms {
    pub fn push(&mut self, term: &str) {
        self.text.push_str(term);
        self.ends.push(self.text.len());
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, place: usize) -> &str {
        let start = place.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start..self.ends[place]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|place| self.get(place))
    }

    /// The terms must have been pushed in ascending order.
    pub fn find(&self, term: &str) -> Option<usize> {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            match self.get(middle) < term {
                true => low = middle + 1,
                false => high = middle,
            }
        }
        (low < self.len() && self.get(low) == term).then_some(low)
    }
}
