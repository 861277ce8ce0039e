//! Moves the tables to another layout or to more lanes, and keeps what is known.

use super::{Cell, Entry, FlatTables, Lane, NO_COLUMN, Tick};
use crate::store::Layout;

const MOST_WORDS: usize = 4;

/// How many local states fit in an instance's field.
fn capacity(layout: &Layout, instance: usize) -> usize {
    layout.fields[instance].mask as usize + 1
}

impl FlatTables {
    /// Says whether the tables fit. If they would not, nothing is changed.
    pub(super) fn resize(&mut self, layout: &Layout, lane_counts: Vec<usize>) -> bool {
        if layout.words > MOST_WORDS || self.bytes_needed(layout, &lane_counts) > self.most_bytes {
            return false;
        }

        // Another search may bring a narrower layout, in which a known step need not fit.
        let is_narrower =
            self.ticks.iter().enumerate().any(|(instance, ticks)| ticks.len() > capacity(layout, instance));
        if is_narrower {
            self.forget();
        }

        self.grow_columns(layout);
        let mut old_lanes = std::mem::take(&mut self.lanes).into_iter();
        for (instance, &lane_count) in lane_counts.iter().enumerate() {
            self.ticks[instance].resize(capacity(layout, instance), Tick::default());
            for position in 0..lane_count {
                let old_lane = if position < self.lane_counts[instance] { old_lanes.next() } else { None };
                let lane = self.fitted_lane(old_lane.unwrap_or_default(), layout, instance);
                self.lanes.push(lane);
            }
        }

        self.lane_counts = lane_counts;
        self.stamp = layout.stamp;
        true
    }

    /// A cell or a tick takes 8 bytes, and an entry with its column's number about three times that.
    fn bytes_needed(&self, layout: &Layout, lane_counts: &[usize]) -> usize {
        let by_instance = lane_counts.iter().enumerate();
        let ticks_and_entries: usize =
            by_instance.map(|(instance, lanes)| capacity(layout, instance) * (1 + lanes * 3)).sum();
        let cells: usize = self.columns.values().map(|column| capacity(layout, column.receiver)).sum();
        (ticks_and_entries + cells) * 8
    }

    fn forget(&mut self) {
        self.lanes.clear();
        self.columns.clear();
        for ticks in &mut self.ticks {
            ticks.clear();
        }
    }

    /// Copies each column that has become too short to the end of the cells, where it has room.
    fn grow_columns(&mut self, layout: &Layout) {
        for column in self.columns.values_mut() {
            let needed = capacity(layout, column.receiver);
            if column.cells.len() < needed {
                let start = self.cells.len();
                self.cells.extend_from_within(column.cells.clone());
                self.cells.resize(start + needed, Cell::default());
                column.cells = start..self.cells.len();
            }
        }
    }

    /// Gives a lane room for all local states, and points its entries to where their columns and receivers are now.
    fn fitted_lane(&self, mut lane: Lane, layout: &Layout, instance: usize) -> Lane {
        lane.field = layout.fields[instance];
        lane.entries.resize(capacity(layout, instance), Entry::default());
        lane.column_numbers.resize(capacity(layout, instance), NO_COLUMN);

        for (entry, &number) in lane.entries.iter_mut().zip(&lane.column_numbers) {
            if number != NO_COLUMN {
                let column = &self.columns[number as usize - 1];
                *entry = entry.with_column(column, layout.fields[column.receiver]);
            }
        }
        lane
    }
}
