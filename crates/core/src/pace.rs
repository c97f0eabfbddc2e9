//! How long the worker rests between rounds.

use std::time::Duration;

/// Readers fold what the worker has not, so while hits pour in they should wait only this long.
const USUAL_WAIT: Duration = Duration::from_millis(60);
pub const BUSY_PAUSE: Duration = Duration::from_millis(100);
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const CALM_PAUSE: Duration = Duration::from_millis(400);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const BUSY_CALLS: u64 = 200;
const REST_FOR_CROWDING: u32 = 4;
/// A round that merges blocks is long, and the short ones after it can make up for that.
const MOST_OWED: Duration = Duration::from_millis(300);

#[derive(Default)]
pub struct Pace {
    owed: Duration,
}

impl Pace {
    /// After a round that `took` so long to fold so many calls, with a core for some of that time.
    /// Over several rounds, and up to the longest pause, the worker rests at least as long as it works.
    pub fn rest_after(&mut self, took: Duration, on_core: Duration, calls: u64) -> Duration {
        // A worker that mostly waits is on a full machine, where larger rounds leave recording more of it.
        let crowding = took.saturating_sub(on_core * 2);
        let due = (self.owed + took + crowding * REST_FOR_CROWDING).min(LONGEST_PAUSE + MOST_OWED);
        // On average a hit waits through half of a rest and a round, and then through its own round.
        let in_time = (USUAL_WAIT * 2).saturating_sub(took * 3).max(SHORTEST_PAUSE);
        let rest = match calls {
            0..BUSY_CALLS => due.saturating_sub(MOST_OWED).max(CALM_PAUSE),
            // Far behind, as during an import.
            100_000.. => BUSY_PAUSE,
            _ => due.saturating_sub(MOST_OWED).max(in_time),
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
        let rest = |took| pace.rest_after(took, took, calls).as_millis();
        rounds.into_iter().map(Duration::from_millis).map(rest).collect()
    }

    #[test]
    fn longer_rounds_get_shorter_rests() {
        assert_eq!(rests([10, 20, 30, 70, 10], 1000), [90, 60, 30, 10, 90]);
    }

    #[test]
    fn lasting_work_takes_half_of_the_time() {
        assert_eq!(rests([120; 5], 1000), [10, 10, 40, 120, 120]);
        assert_eq!(rests([5000, 5000], 1000), [2000, 2000]);
    }

    #[test]
    fn a_full_machine_gets_longer_rests() {
        let rest = |on_core| {
            let [took, on_core] = [400, on_core].map(Duration::from_millis);
            Pace::default().rest_after(took, on_core, 1000).as_millis()
        };
        assert_eq!([400, 200, 150].map(rest), [100, 100, 500]);
    }

    #[test]
    fn a_calm_site_gets_few_rounds_and_an_import_many() {
        assert_eq!(rests([1, 1], 10), [400, 400]);
        assert_eq!(rests([5000, 5000], 1_000_000), [100, 100]);
    }
}
