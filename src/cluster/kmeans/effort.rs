//! How much time k-means spends on a lower loss, and what each choice stands for.

/// How much time k-means spends on a lower loss. Labels are always the nearest centres.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Effort {
    /// One short run, on a sample if there are many rows.
    Fast,
    /// About the loss of Lloyd's fixed point from k-means++ seeds, but sooner on large data.
    #[default]
    Balanced,
    /// Goes on from there while moving centres or single rows still pays, and ends on a fixed point.
    Best,
}

/// The settings that an [`Effort`] stands for.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// The rows a cluster of the sample that is searched in place of a much larger table.
    pub sampled_rows: usize,
    /// The most iterations on all rows after a sample.
    pub steps_after_sample: usize,
    /// Lloyd's iteration has settled once a step would take less than this share off the loss.
    pub settled_share: f64,
    /// The most iterations before it counts as settled all the same.
    pub most_steps: usize,
    /// How often the clusters are grouped to exchange rows, and the most sweeps through each group.
    pub groupings: usize,
    pub sweeps: usize,
    /// The clusters in a group, on average.
    pub group_size: usize,
    /// The most rounds of moving centres, and how many poor ones end the search.
    pub rounds: usize,
    pub poor_rounds: usize,
    /// The share of the centres that the first round moves on trial.
    pub trial_share: f64,
}

/// A sample of 256 rows a cluster costs about 1% of the loss, and eight iterations with momentum do
/// what 25 plain ones would.
const FAST: Plan = Plan {
    sampled_rows: 256,
    steps_after_sample: 0,
    settled_share: 5e-4,
    most_steps: 8,
    groupings: 1,
    sweeps: 2,
    group_size: 96,
    rounds: 1,
    poor_rounds: 1,
    trial_share: 0.0,
};

/// Ends, on average, at the loss of the fixed point from k-means++ seeds.
const BALANCED: Plan = Plan {
    sampled_rows: 512,
    steps_after_sample: 10,
    settled_share: 3e-4,
    most_steps: 25,
    groupings: 2,
    sweeps: 3,
    group_size: 96,
    rounds: 4,
    poor_rounds: 1,
    trial_share: 0.03,
};

/// Twice the rounds would gain less than 0.1% more.
const BEST: Plan = Plan {
    sampled_rows: usize::MAX,
    steps_after_sample: 0,
    settled_share: 5e-5,
    most_steps: 60,
    groupings: 2,
    sweeps: 6,
    group_size: 96,
    rounds: 40,
    poor_rounds: 12,
    trial_share: 0.1,
};

impl Plan {
    /// For a fast search that groups its clusters twice, so that each group may be smaller. Where the
    /// data has groups of its own, that leaves Lloyd's iteration so little that its first step falls
    /// below this share. Elsewhere the borders of the groups take all its steps to mend.
    pub fn in_small_groups(self) -> Self {
        Self { group_size: 32, sweeps: 3, settled_share: self.settled_share.max(2e-3), ..self }
    }
}

impl Effort {
    /// In many columns the means settle sooner, and a small sample finds them. But it is cheaper
    /// there to improve the means on all rows than to search a larger one.
    pub(super) fn plan(self, is_wide: bool) -> Plan {
        match (self, is_wide) {
            (Self::Fast, false) => FAST,
            (Self::Fast, true) => {
                Plan { sampled_rows: 64, steps_after_sample: 1, settled_share: 3e-3, ..FAST }
            }
            (Self::Balanced, false) => BALANCED,
            (Self::Balanced, true) => Plan { settled_share: 1e-3, ..BALANCED },
            (Self::Best, _) => BEST,
        }
    }
}
