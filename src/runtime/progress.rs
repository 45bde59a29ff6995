//! How far a long call has come.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// The title of a stage, the steps that are done, and the steps in all.
type State = (&'static str, usize, usize);

/// Workers write to it, and the thread that waits for them reads it.
#[derive(Default)]
pub(crate) struct Progress(Mutex<Option<State>>);

impl Progress {
    fn state(&self) -> MutexGuard<'_, Option<State>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[cfg(feature = "python")]
    pub fn read(&self) -> Option<State> {
        *self.state()
    }
}

/// A part of a call. A stage that begins inside another one reports nothing.
pub(crate) struct Stage<'a>(Option<&'a Progress>);

impl<'a> Stage<'a> {
    pub(super) fn begin(progress: Option<&'a Progress>, title: &'static str, total: usize) -> Self {
        Self(progress.filter(|progress| {
            let mut state = progress.state();
            state.is_none() && state.replace((title, 0, total)).is_none()
        }))
    }

    pub fn advance(&self, n_steps: usize) {
        if let Some(progress) = self.0
            && let Some((_, done, _)) = &mut *progress.state()
        {
            *done += n_steps;
        }
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        if let Some(progress) = self.0 {
            *progress.state() = None;
        }
    }
}
