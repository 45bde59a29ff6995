//! How a call runs: its threads, its SIMD level, and how it is stopped.

use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use fearless_simd::{Level, Simd};

use super::pool;
use super::progress::{Progress, Stage};
use crate::{Error, Result, memory};

/// Work is counted in steps: one feature of one pair in vector code, about 1/30 ns.
/// Code that handles one value at a time costs this many steps a value.
pub(crate) const SCALAR: usize = 16;
/// Less work than this is done before a sleeping pool would wake.
const WORTH_WAKING: usize = 4_000_000;
/// Less work than this is not worth sharing with threads that are awake.
const WORTH_SHARING: usize = 400_000;
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A family of vector instructions, from narrow to wide.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum SimdLevel {
    /// What every processor of the target has, such as SSE2.
    Baseline,
    /// Arm's 128-bit vectors, which are the baseline of aarch64.
    Neon,
    /// AVX2 with FMA.
    Avx2,
    /// AVX-512 as in Ice Lake and Zen 4, or later.
    Avx512,
}

impl SimdLevel {
    pub(crate) const ALL: [Self; 4] = [Self::Baseline, Self::Neon, Self::Avx2, Self::Avx512];

    /// `"baseline"`, `"neon"`, `"avx2"` or `"avx512"`.
    pub fn name(self) -> &'static str {
        ["baseline", "neon", "avx2", "avx512"][self as usize]
    }

    /// The proof that this machine has the level, if it does.
    fn detect(self) -> Option<Level> {
        match self {
            Self::Baseline if cfg!(not(target_arch = "aarch64")) => Some(Level::baseline()),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => Level::new().as_neon().map(Simd::level),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx2 => Level::new().as_avx2().map(Simd::level),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx512 => Level::new().as_avx512().map(Simd::level),
            _ => None,
        }
    }
}

impl FromStr for SimdLevel {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|level| level.name() == name).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            Error::Invalid(format!("unknown SIMD level {name:?}; choose one of {names}"))
        })
    }
}

/// The threads, SIMD level and interrupt of a call. No result depends on the thread count.
///
/// A call from inside a Rayon pool works in that pool, and is stopped only by [`Self::cancel`].
///
/// ```
/// use clusterfit::{Exec, SimdLevel};
///
/// let exec = Exec::capped(2, SimdLevel::Avx2);
/// assert!(exec.simd() <= SimdLevel::Avx2);
/// ```
pub struct Exec<'a> {
    threads: usize,
    simd: SimdLevel,
    pub(crate) level: Level,
    cancelled: AtomicBool,
    interrupt: Option<&'a (dyn Fn() -> bool + Sync)>,
    last_poll: Mutex<Instant>,
    pub(crate) progress: Option<&'a Progress>,
}

impl Default for Exec<'_> {
    /// Every core, and the best SIMD level.
    fn default() -> Self {
        Self::new(std::thread::available_parallelism().map_or(1, usize::from))
    }
}

impl<'a> Exec<'a> {
    /// At most `threads` threads, and the best SIMD level.
    pub fn new(threads: usize) -> Self {
        Self::capped(threads, SimdLevel::Avx512)
    }

    /// Also no SIMD level wider than `cap`, unless the machine has no narrower one.
    pub fn capped(threads: usize, cap: SimdLevel) -> Self {
        let detect = |simd: SimdLevel| Some((simd, simd.detect()?));
        let allowed = SimdLevel::ALL.into_iter().rev().filter(|&simd| simd <= cap);
        let (simd, level) = allowed
            .chain(SimdLevel::ALL)
            .find_map(detect)
            .unwrap_or((SimdLevel::Baseline, Level::baseline()));
        Self {
            threads,
            simd,
            level,
            cancelled: AtomicBool::new(false),
            interrupt: None,
            last_poll: Mutex::new(Instant::now()),
            progress: None,
        }
    }

    /// Asks `interrupt` every 20 ms, on the calling thread, and cancels once it says `true`.
    pub fn with_interrupt(mut self, interrupt: &'a (dyn Fn() -> bool + Sync)) -> Self {
        self.interrupt = Some(interrupt);
        self
    }

    /// Begins a stage of a long call, which lasts until the result is dropped.
    pub(crate) fn stage(&self, title: &'static str, total: usize) -> Stage<'a> {
        Stage::begin(self.progress, title, total)
    }

    /// The most threads. Only how work is shared may depend on it.
    pub(crate) fn threads(&self) -> usize {
        self.threads.max(1)
    }

    /// The SIMD level in use.
    pub fn simd(&self) -> SimdLevel {
        self.simd
    }

    /// Makes running and later calls with this `Exec` return [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Fails once the call is cancelled. Every long loop comes by here.
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(interrupt) = self.interrupt.filter(|_| !in_pool()) {
            let mut last_poll = lock(&self.last_poll);
            if last_poll.elapsed() >= POLL_INTERVAL && !self.cancelled.load(Relaxed) {
                if interrupt() {
                    self.cancel();
                }
                *last_poll = Instant::now();
            }
        }
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Runs `job` in the pool if its `work` is worth that, while this thread polls the interrupt.
    /// Iterative algorithms enter once, so that their many parallel loops find the pool awake.
    pub(crate) fn enter<R: Send>(
        &self,
        work: usize,
        job: impl FnOnce() -> Result<R> + Send,
    ) -> Result<R> {
        let (mut job, mut result) = (Some(job), None);
        self.enter_erased(work, &mut || result = job.take().map(|job| job()));
        result.unwrap_or(Err(Error::Cancelled))
    }

    fn enter_erased(&self, work: usize, job: &mut (dyn FnMut() + Send)) {
        let worthwhile = self.threads > 1 && work >= WORTH_WAKING && !in_pool();
        let Some(pool) = worthwhile.then(|| pool::borrow(self.threads)).flatten() else {
            return job();
        };
        // Not a channel: on macOS, that parks on a semaphore which does not survive `fork`.
        let finished = Signal::default();
        pool.in_place_scope(|scope| {
            scope.spawn(|_| {
                let _even_after_a_panic = RaiseOnDrop(&finished);
                job();
            });
            while !finished.wait(POLL_INTERVAL) {
                // The job sees the cancellation and reports it.
                let _ = self.check();
            }
        });
    }

    /// Whether so much work would go to several threads.
    pub(crate) fn shares(&self, work: usize) -> bool {
        self.threads > 1 && work >= WORTH_SHARING && in_pool()
    }

    /// Runs `task` on every item, in parallel if their total `work` is worth that.
    pub(crate) fn for_each<I>(
        &self,
        work: usize,
        items: impl Iterator<Item = I> + Send,
        task: impl Fn(I) -> Result<()> + Sync,
    ) -> Result<()> {
        let workers = self.threads.min(items.size_hint().1.unwrap_or(usize::MAX));
        if workers == 1 {
            // A lone task may still share its own loops.
            return items.into_iter().try_for_each(|item| self.check().and_then(|()| task(item)));
        }
        let queue = Mutex::new(items);
        self.run_workers(work, workers, &|| loop {
            let Some(item) = lock(&queue).next() else { return Ok(()) };
            self.check()?;
            task(item)?;
        })
    }

    fn run_workers(
        &self,
        work: usize,
        count: usize,
        worker: &(dyn Fn() -> Result<()> + Sync),
    ) -> Result<()> {
        self.enter(work, || {
            if count < 2 || !self.shares(work) {
                return worker();
            }
            let half = |count| move || self.run_workers(work, count, worker);
            self.join(work, half(count / 2), half(count - count / 2))
        })
    }

    /// Like [`Self::for_each`], keeping the results in the order of the items.
    pub(crate) fn map<I, R: Send>(
        &self,
        work: usize,
        items: impl ExactSizeIterator<Item = I> + Send,
        task: impl Fn(I) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut results = memory::collect((0..items.len()).map(|_| None))?;
        self.for_each(work, items.zip(&mut results), |(item, result)| {
            *result = Some(task(item)?);
            Ok(())
        })?;
        Ok(results.into_iter().flatten().collect())
    }

    /// Runs two tasks, side by side if the caller has [entered](Self::enter) the pool.
    pub(crate) fn join(
        &self,
        work: usize,
        first: impl FnOnce() -> Result<()> + Send,
        second: impl FnOnce() -> Result<()> + Send,
    ) -> Result<()> {
        if !self.shares(work) {
            return first().and_then(|()| second());
        }
        let (first, second) = rayon::join(first, second);
        first.and(second)
    }
}

#[derive(Default)]
struct Signal {
    raised: Mutex<bool>,
    changed: Condvar,
}

impl Signal {
    /// Whether it was raised before the time was up.
    fn wait(&self, time: Duration) -> bool {
        let waited = self.changed.wait_timeout_while(lock(&self.raised), time, |raised| !*raised);
        *waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

struct RaiseOnDrop<'a>(&'a Signal);

impl Drop for RaiseOnDrop<'_> {
    fn drop(&mut self) {
        *lock(&self.0.raised) = true;
        self.0.changed.notify_one();
    }
}

fn in_pool() -> bool {
    rayon::current_thread_index().is_some()
}

/// Locks a mutex whose data is valid even if a holder panicked.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parallel_results_keep_their_order() {
        let squares = Exec::new(3).map(usize::MAX, 0..1000_usize, |item| Ok(item * item));
        assert_eq!(squares, Ok((0..1000).map(|item| item * item).collect()));
    }

    #[test]
    fn an_interrupt_stops_endless_work() {
        for threads in [1, 2] {
            let exec = Exec::new(threads).with_interrupt(&|| true);
            assert_eq!(exec.for_each(usize::MAX, 0_u64.., |_| Ok(())), Err(Error::Cancelled));
        }
    }
}
