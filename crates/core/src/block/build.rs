//! Packs a sheet into a block.

use super::{
    Content, Head, Section, Sheet, Who, counts, replaced, rule::VISIT_TIMEOUT, section::table,
};
use crate::{
    Result,
    field::Facet,
    store::{Column, ColumnWriter, Hashes, Part, Sieve, encode},
    time::Day,
};

const MOST_UNSIEVED: usize = 1000;

impl Sheet {
    pub fn build(mut self, content: Content, sequence: u32) -> Result<Part> {
        self.visitors.sort_by_key(|(who, _)| *who);
        let mut head = Head { content, sequence, touched: self.touched, ..Head::default() };
        let mut sections = vec![Vec::new(); Section::COUNT];
        let places = self.write_tables(&mut head, &mut sections);
        self.write_rows(&places, &mut head, &mut sections);
        self.write_measures(&mut sections);
        self.write_last_seen(&head, &mut sections);
        self.write_turnover(&mut sections);

        let pages = &places[Facet::Page as usize];
        self.page_counts.iter_mut().for_each(|count| count.page = pages[count.page as usize]);
        let pages = head.tuples[Facet::Page as usize] as usize;
        counts::write(self.page_counts, pages, &self.sensor_counts, &mut sections);
        head.counters = self.counters;

        replaced::write(self.replaces, &mut sections);
        if let Some(totals) = &self.totals {
            totals.write(&mut head, &mut sections);
        }
        sections[0] = encode(&head, Vec::new());
        sections
            .truncate(sections.iter().rposition(|section| !section.is_empty()).unwrap_or(0) + 1);
        Part::new(self.day.0.into(), &sections)
    }

    /// Writes the tuples that are in use, sorted, and gives each one's new place.
    fn write_tables(&self, head: &mut Head, sections: &mut [Vec<u8>]) -> [Vec<u32>; Facet::COUNT] {
        let mut places = Facet::ALL.map(|facet| vec![0; self.tuples[facet as usize].len()]);
        let mut mark = |facet: Facet, row: u32| places[facet as usize][row as usize] = 1;
        self.page_counts.iter().for_each(|count| mark(Facet::Page, count.page));
        for (who, rows) in &self.visitors {
            for visit in self.visits(*who, &self.rows[rows.clone()]) {
                let traits = self.traits[visit[0].traits as usize];
                Facet::OF_VISIT.into_iter().zip(traits).for_each(|(facet, row)| mark(facet, row));
                for row in visit {
                    mark(Facet::Page, row.page);
                    mark(Facet::Action, row.action);
                }
            }
        }
        for (facet, places) in Facet::ALL.into_iter().zip(&mut places) {
            let tuples = self.tuples[facet as usize].iter().enumerate();
            let mut used: Vec<_> = tuples
                .filter(|(row, _)| places[*row] != 0)
                .map(|(row, tuple)| (u64::from(tuple[0]) << 32 | u64::from(tuple[1]), tuple, row))
                .collect();
            used.sort_unstable();
            used.iter().zip(0..).for_each(|((_, _, row), place)| places[*row] = place);
            head.tuples[facet as usize] = used.len() as u32;
            for (position, section) in table(facet) {
                let values = used.iter().map(|(_, tuple, _)| tuple[position]);
                if matches!(section, Section::Rule(_)) || values.clone().any(|value| value != 0) {
                    sections[section.index()] = Column::encode(values);
                }
            }
        }
        places
    }

    fn write_rows(&self, places: &[Vec<u32>], head: &mut Head, sections: &mut [Vec<u8>]) {
        let [mut identities, mut owners, mut first_hits, mut seconds, mut events, mut times] =
            <[ColumnWriter; 6]>::default();
        let mut tuples = <[ColumnWriter; Facet::COUNT]>::default();
        let mut push_tuple = |facet: Facet, row: u32| {
            tuples[facet as usize].push(places[facet as usize][row as usize]);
        };
        head.first_time = if self.visitors.is_empty() { 0 } else { u32::MAX };
        for (who, rows) in &self.visitors {
            for (index, visit) in self.visits(*who, &self.rows[rows.clone()]).enumerate() {
                let sum = self.measure_visit(*who, visit, index == 0);
                first_hits.push(head.sum.metrics.hits() as u32);
                head.sum.add(sum);
                if sum.metrics.visitors > 0 {
                    identities.push(who.identity());
                }
                owners.push(head.sum.metrics.visitors as u32 - u32::from(*who != Who::Nobody));
                seconds.push(sum.metrics.visit_seconds as u32);
                events.push(sum.metrics.events as u32);
                let traits = self.traits[visit[0].traits as usize];
                for (facet, row) in Facet::OF_VISIT.into_iter().zip(traits) {
                    push_tuple(facet, row);
                }
                for row in visit {
                    times.push(row.time);
                    push_tuple(Facet::Page, row.page);
                    push_tuple(Facet::Action, row.action);
                }
                head.first_time = head.first_time.min(visit[0].time);
                head.last_time = head.last_time.max(visit[visit.len() - 1].time);
            }
        }
        first_hits.push(head.sum.metrics.hits() as u32);
        let timeouts = self.tuples[Facet::Action as usize].iter().map(|tuple| tuple[VISIT_TIMEOUT]);
        head.longest_timeout = timeouts.max().unwrap_or(0);

        let hashes = self.visitors.iter().map_while(|(who, _)| who.hash());
        // Until the day is over, every fold and reader looks for its visitors in each block.
        if Day::of_local(self.touched) <= self.day.plus(1) && hashes.clone().count() > MOST_UNSIEVED
        {
            sections[Section::Sieve.index()] = Sieve::encode(hashes.clone());
        }
        sections[Section::Hashes.index()] = Hashes::encode(hashes);
        let columns = [
            (Section::Identity, identities),
            (Section::Visitor, owners),
            (Section::FirstHit, first_hits),
            (Section::Seconds, seconds),
            (Section::Events, events),
            (Section::Time, times),
        ];
        let of_facets = Facet::ALL.map(Section::Tuple).into_iter().zip(tuples);
        for (section, column) in columns.into_iter().chain(of_facets) {
            sections[section.index()] = column.finish();
        }
    }
}
