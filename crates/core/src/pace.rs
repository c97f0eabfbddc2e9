//! How long the worker rests between rounds.

use std::time::Duration;

/// Readers fold what arrived since the last round, so rounds are frequent while hits pour in.
pub const BUSY_PAUSE: Duration = Duration::from_millis(100);
const CALM_PAUSE: Duration = Duration::from_millis(400);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const BUSY_CALLS: u64 = 200;
/// This bounds the worker's share of a core.
const REST_FOR_WORK: u32 = 2;
/// A round that merges blocks is long, and the short ones after it can make up for that.
const MOST_OWED: Duration = Duration::from_millis(300);

#[derive(Default)]
pub struct Pace {
    owed: Duration,
}

impl Pace {
    /// After a round that `took` so long to fold so many calls.
    pub fn rest_after(&mut self, took: Duration, calls: u64) -> Duration {
        let due = (self.owed + took * REST_FOR_WORK).min(LONGEST_PAUSE + MOST_OWED);
        let rest = match calls {
            0..BUSY_CALLS => due.saturating_sub(MOST_OWED).max(CALM_PAUSE),
            // Far behind, as during an import.
            100_000.. => BUSY_PAUSE,
            _ => due.saturating_sub(MOST_OWED).max(BUSY_PAUSE.saturating_sub(took)),
        };
        self.owed = due.saturating_sub(rest).min(MOST_OWED);
        rest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rests(rounds: impl IntoIterator<Item = u64>, calls: u64) -> Vec<u128> {
        let mut pace = Pace::default();
        let rest = |took| pace.rest_after(Duration::from_millis(took), calls).as_millis();
        rounds.into_iter().map(rest).collect()
    }

    #[test]
    fn short_rounds_keep_their_beat_through_a_long_one() {
        assert_eq!(rests([10, 20, 70, 20, 10], 1000), [90, 80, 30, 80, 90]);
    }

    #[test]
    fn lasting_work_takes_a_third_of_the_time() {
        assert_eq!(rests([60; 6], 1000), [40, 40, 40, 60, 120, 120]);
        assert_eq!(rests([5000, 5000], 1000), [2000, 2000]);
    }

    #[test]
    fn a_calm_site_gets_few_rounds_and_an_import_many() {
        assert_eq!(rests([1, 1], 10), [400, 400]);
        assert_eq!(rests([5000, 5000], 1_000_000), [100, 100]);
    }
}
