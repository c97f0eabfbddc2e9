//! Rows as the host takes them.

use std::rc::Rc;

use crate::{Error, Result, report::Line, time::Day};

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    Texts(Vec<String>),
    Json(String),
    Day(Day),
    Local(i64),
    Instant(i64),
    Counter(Vec<u8>),
}

impl From<u64> for Value {
    fn from(count: u64) -> Self {
        Self::Integer(count as i64)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Float(number)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// Gives a column's value by its name, so that only those asked for cost anything.
pub type Row = Box<dyn Fn(&str) -> Result<Value>>;
pub type Rows = Box<dyn Iterator<Item = Result<Row>>>;

pub fn unknown_column(name: &str) -> Error {
    let hint = "The library and the SQL of footfall differ: run ALTER EXTENSION footfall UPDATE.";
    Error::invalid(format!("footfall has no column \"{name}\" here"), hint)
}

/// Rows made of items that are at hand.
pub fn rows_of<T: 'static>(
    items: impl IntoIterator<Item = T, IntoIter: 'static>,
    column: impl Fn(&T, &str) -> Result<Value> + 'static,
) -> Rows {
    let column = Rc::new(column);
    Box::new(items.into_iter().map(move |item| {
        let column = column.clone();
        Ok(Box::new(move |name: &str| column(&item, name)) as Row)
    }))
}

/// The rows of each unit in turn, each worked out only when it is reached.
pub fn chain<T>(
    units: impl IntoIterator<Item = T, IntoIter: 'static>,
    mut rows: impl FnMut(T) -> Result<Rows> + 'static,
) -> Rows {
    Box::new(units.into_iter().flat_map(move |unit| {
        rows(unit).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
    }))
}

impl Line {
    /// The columns that all reports share.
    pub fn column(&self, name: &str) -> Result<Value> {
        let (metrics, own_name) = match name.strip_prefix("previous_") {
            Some(own_name) => (self.previous, own_name),
            None => (Some(self.metrics), name),
        };
        let Some(metrics) = metrics else { return Ok(Value::Null) };
        Ok(match own_name {
            "visitors" => metrics.visitors.into(),
            "visits" => metrics.visits.into(),
            "pageviews" => metrics.pageviews.into(),
            "events" => metrics.events.into(),
            "bounces" => metrics.bounces.into(),
            "visit_seconds" => metrics.visit_seconds.into(),
            "bounce_rate" => metrics.rates()[0].into(),
            "avg_visit_seconds" => metrics.rates()[1].into(),
            "views_per_visit" => metrics.rates()[2].into(),
            "imported" => Value::Bool(self.imported),
            _ => return Err(unknown_column(name)),
        })
    }
}
