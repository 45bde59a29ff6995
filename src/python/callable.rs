//! A Python function as a source. It is called for a pair when a tile first needs that pair.

use std::sync::Mutex;

use pyo3::prelude::*;

use super::source::{Checked, Data, Kind};
use crate::exec::lock;
use crate::source::function::{Pairs, bad_distance};
use crate::source::stored::rounding;
use crate::{Exec, Source, memory};

/// Up to so many pairs, 2 GB, none is asked for twice. Pages that no pair touches stay free.
const MAX_REMEMBERED: usize = 1 << 28;
/// A call takes a microsecond at least.
const COST: usize = 30_000;

struct Function {
    /// Takes the numbers of two objects, the lower first.
    between: Py<PyAny>,
    count: usize,
    n_columns: Option<usize>,
    answers: Mutex<Answers>,
}

#[derive(Default)]
struct Answers {
    /// The lower triangle, negated, so that all bits zero means a pair that was never asked for.
    remembered: Vec<f64>,
    /// The least answer, and its pair.
    least: (f64, usize, usize),
    largest: f64,
    /// A tile cannot fail, so what the function raised waits here while the call is cancelled.
    raised: Option<PyErr>,
}

impl Function {
    fn distance(&self, answers: &mut Answers, low: usize, high: usize) -> PyResult<f64> {
        let slot = answers.remembered.get_mut(high * (high - 1) / 2 + low);
        if let Some(known) = slot.as_deref().filter(|known| known.is_sign_negative()) {
            return Ok(-known);
        }
        let answer: f64 = Python::attach(|py| self.between.bind(py).call1((low, high))?.extract())?;
        if !answer.is_finite() {
            return Err(bad_distance(answer, low, high).into());
        }
        let distance = answer.max(0.0).abs();
        slot.into_iter().for_each(|slot| *slot = -distance);
        answers.largest = answers.largest.max(answer);
        if answer < answers.least.0 {
            answers.least = (answer, low, high);
        }
        Ok(distance)
    }
}

impl Kind<f64> for Function {
    fn source<'a>(&'a self, _: &[&'a [f64]]) -> Box<dyn Source<f64> + 'a> {
        let between = |low, high, exec: &Exec| {
            let answers = &mut *lock(&self.answers);
            if answers.raised.is_some() {
                return 0.0;
            }
            self.distance(answers, low, high).unwrap_or_else(|error| {
                answers.raised = Some(error);
                exec.cancel();
                0.0
            })
        };
        Box::new(Pairs { count: self.count, n_columns: self.n_columns, cost: COST, between })
    }

    fn calls_python(&self) -> bool {
        true
    }

    fn check(&self) -> PyResult<()> {
        let mut answers = lock(&self.answers);
        if let Some(error) = answers.raised.take() {
            return Err(error);
        }
        // Only now is it known whether a negative answer is mere rounding.
        let (least, low, high) = answers.least;
        let rounding = rounding::around_zero(&[answers.largest]);
        if least < -rounding { Err(bad_distance(least, low, high).into()) } else { Ok(()) }
    }
}

/// `between(low, high)` gives the distance of two of `count` objects.
#[pyfunction]
#[pyo3(signature = (between, *, count, n_columns=None))]
pub fn callable_source(
    between: Py<PyAny>,
    count: usize,
    n_columns: Option<usize>,
) -> PyResult<Data> {
    let n_pairs = count.saturating_mul(count.saturating_sub(1)) / 2;
    let remembered = memory::zeroed(if n_pairs <= MAX_REMEMBERED { n_pairs } else { 0 })?;
    let answers = Mutex::new(Answers { remembered, ..Answers::default() });
    let kind = Box::new(Function { between, count, n_columns, answers });
    Ok(Checked::<f64> { arrays: Vec::new(), kind }.into())
}
