//! The process's settings, and the one way into the core: without the GIL, watching for Ctrl-C.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::exec::lock;
use crate::runtime::progress::Progress;
use crate::{Exec, Result, SimdLevel};

// Atomics, because a lock could be held by a thread that a fork leaves behind.
static THREADS: AtomicUsize = AtomicUsize::new(1);
static SIMD_CAP: AtomicUsize = AtomicUsize::new(SimdLevel::Avx512 as usize);

thread_local! {
    static OBSERVER: RefCell<Option<Py<PyAny>>> = const { RefCell::new(None) };
    static OWN_LIMIT: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// While this thread's long calls run, they pass `observer` the title of their present stage, the
/// steps that are done, and the steps in all.
#[pyfunction]
pub fn watch(observer: Option<Py<PyAny>>) {
    OBSERVER.replace(observer);
}

/// The cores that the process may use, given its affinity and its container's quota.
#[pyfunction]
pub fn available_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The bytes of the machine's memory or, if less, what the process's control groups allow.
#[pyfunction]
pub fn memory_limit() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let confined = sysinfo::get_current_pid().ok().and_then(|id| {
        let only_this = ProcessesToUpdate::Some(&[id]);
        system.refresh_processes_specifics(only_this, false, ProcessRefreshKind::nothing());
        system.process(id)?.cgroup_limits()
    });
    let limits =
        confined.map(|limits| limits.total_memory).into_iter().chain([system.total_memory()]);
    limits.filter(|&bytes| bytes > 0).min()
}

#[pyfunction]
pub fn set_num_threads(count: usize) {
    THREADS.store(count, Relaxed);
}

/// A further limit for the calls that this thread makes, as when it is one of Dask's workers.
#[pyfunction]
pub fn limit_own_threads(count: Option<usize>) {
    OWN_LIMIT.set(count.unwrap_or(usize::MAX).max(1));
}

#[pyfunction]
pub fn has_room_for_threads(count: usize) -> bool {
    crate::memory::has_room_for_threads(count)
}

#[pyfunction]
pub fn get_num_threads() -> usize {
    THREADS.load(Relaxed).min(OWN_LIMIT.get())
}

#[pyfunction]
pub fn cap_simd(name: &str) -> PyResult<()> {
    SIMD_CAP.store(name.parse::<SimdLevel>()? as usize, Relaxed);
    Ok(())
}

#[pyfunction]
pub fn simd() -> &'static str {
    configured(1).simd().name()
}

fn configured<'a>(threads: usize) -> Exec<'a> {
    Exec::capped(threads, SimdLevel::ALL[SIMD_CAP.load(Relaxed)])
}

/// Runs `job` without the GIL. If a signal handler raises meanwhile, the job stops with that error.
pub fn run<R: Send>(py: Python, job: impl FnOnce(&Exec) -> Result<R> + Send) -> PyResult<R> {
    run_with_threads(py, get_num_threads(), job)
}

pub fn run_with_threads<R: Send>(
    py: Python,
    threads: usize,
    job: impl FnOnce(&Exec) -> Result<R> + Send,
) -> PyResult<R> {
    let (raised, progress) = (Mutex::new(None), Progress::default());
    let observer = OBSERVER.with_borrow(|observer| observer.as_ref().map(|it| it.clone_ref(py)));
    let poll = |py: Python| {
        if let Some((observer, stage)) = observer.as_ref().zip(progress.read()) {
            observer.call1(py, stage)?;
        }
        py.check_signals()
    };
    let interrupt = || {
        let error = Python::try_attach(|py| poll(py).err()).flatten();
        error.map(|error| *lock(&raised) = Some(error)).is_some()
    };
    let mut exec = configured(threads).with_interrupt(&interrupt);
    exec.progress = observer.as_ref().map(|_| &progress);
    let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(|| job(&exec))));
    match (lock(&raised).take(), outcome) {
        (Some(error), _) => Err(error),
        (None, Ok(result)) => Ok(result?),
        // Values that turn to NaN after they were checked can break an assumption, but no memory.
        (None, Err(_)) => Err(PyValueError::new_err(
            "the computation failed; unless the input was changed during the call, this is a bug in clusterfit",
        )),
    }
}
